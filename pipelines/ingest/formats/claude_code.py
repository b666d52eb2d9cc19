"""Claude Code's transcripts. A session is one run, with its sub-agents, whose lines may be in other files."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from pipelines.ingest.formats import BadRecordError, Format, Fragment, Reading, Record
from pipelines.ingest.formats.own import has_content, layout_of
from pipelines.ingest.reading.conversation import Conversation
from pipelines.ingest.reading.messages import Message, read_message
from pipelines.ingest.reading.metadata import add_metadata
from pipelines.ingest.reading.times import from_micros, milliseconds_between, to_micros
from pipelines.ingest.reading.usage import tokens_in
from pipelines.ingest.reading.values import amount, label, mapping, total

_BOOKKEEPING = {
    "summary": "leafUuid",
    "file-history-snapshot": "messageId",
    "mode": "sessionId",
    "tag": "sessionId",
}
_COMMAND = re.compile(r"<command-(name|args)>([^<]*)<")
_NOT_THE_USER = ("<local-command-", "<bash-", "<system-reminder>", "[Request interrupted")
_NO_MODEL = "<synthetic>"


class _Line(msgspec.Struct, array_like=True, gc=False):
    uuid: str
    parent: str | None
    at: int
    message: Message
    is_sidechain: bool
    is_error: bool
    reply_id: str | None
    model: str | None
    tokens: tuple[int | None, int | None]
    cost_usd: float | None
    version: str | None
    context: dict[str, Any]


_decode = msgspec.json.Decoder(_Line).decode


def _recognises(record: Record) -> bool:
    is_line = "sessionId" in record and "uuid" in record and "parentUuid" in record
    kind = str(record.get("type"))
    # Most releases add a kind of note about the session, such as `custom-title` or `last-prompt`.
    is_note = "-" in kind and "sessionId" in record and not has_content(layout_of(tuple(record)))
    return is_line or (is_note and "message" not in record) or _BOOKKEEPING.get(kind) in record


def _read(record: Record) -> Iterator[Fragment]:
    if "type" not in record:
        raise BadRecordError("The record has no type, so it is no line of a Claude Code transcript.")
    raw = mapping(record.get("message"))
    if not raw:
        return
    session, uuid = label(record.get("sessionId")), label(record.get("uuid"))
    if not session or not uuid:
        raise BadRecordError("The line has a message, but no sessionId or no uuid.")
    message = read_message(raw)
    is_injected = record.get("isMeta") or record.get("isCompactSummary")
    if message.role == "user" and (is_injected or message.text.startswith(_NOT_THE_USER)):
        message.role = "system"
    is_typed = message.role == "user" and message.text
    line = _Line(
        uuid,
        label(record.get("parentUuid")),
        to_micros(record.get("timestamp")) or 0,
        message,
        bool(record.get("isSidechain")),
        bool(record.get("isApiErrorMessage")),
        label(raw.get("id")),
        None if raw.get("model") == _NO_MODEL else label(raw.get("model")),
        tokens_in(raw.get("usage")),
        amount(record.get("costUSD")),
        label(record.get("version")),
        {"cwd": record.get("cwd"), "git_branch": record.get("gitBranch")} if is_typed else {},
    )
    yield Fragment(session, uuid, msgspec.json.encode(line))


def _assemble(session: str, payloads: Sequence[bytes]) -> Reading | None:
    lines = _in_order([_decode(payload) for payload in payloads])
    lines = lines[_first_request(lines) :]
    if not any(line.message.text or line.message.calls for line in lines):
        return None
    conversation, error = Conversation(), None
    for line in lines:
        message = line.message
        if message.role == "assistant" and not line.is_sidechain:
            error = message.text if line.is_error else None
        if message.role == "user" and line.is_sidechain:
            message.text = ""  # A sub-agent's prompt is the input of the call that started it.
        elif message.role == "user" and message.text.startswith("<command-"):
            parts = dict(_COMMAND.findall(message.text))
            message.text = f"{parts.get('name', '')} {parts.get('args', '')}".strip() or message.text
        if message.role != "assistant" or line.model:
            conversation.add(message, from_micros(line.at or None), is_aside=line.is_sidechain)
    # Each line of a reply repeats its usage, and the count of output tokens grows as it is written.
    replies = {
        line.reply_id or line.uuid: line
        for line in sorted(lines, key=lambda line: line.tokens[1] or 0)
        if line.model
    }.values()
    start, end = from_micros(lines[0].at or None), from_micros(lines[-1].at or None)
    run = conversation.to_run(
        run_id=session,
        session_id=session,
        agent="claude-code",
        started_at=start,
        duration_ms=milliseconds_between(start, end),
        status="failed" if error else "completed",
        error=error,
        model=next((line.model for line in reversed(lines) if line.model and not line.is_sidechain), None),
        version=lines[-1].version,
        input_tokens=total(line.tokens[0] for line in replies),
        output_tokens=total(line.tokens[1] for line in replies),
        cost_usd=total(line.cost_usd for line in replies),
    )
    add_metadata(run, next((line.context for line in lines if line.context), {}))
    return Reading(run, open_since=end)


def _in_order(lines: list[_Line]) -> list[_Line]:
    """Sort by time, and lines of the same millisecond by their chain of parents."""
    by_id = {line.uuid: line for line in lines}
    behind: dict[str, int] = {}
    for line in by_id.values():
        chain = []
        link: _Line | None = line
        while link and link.at == line.at and link.uuid not in behind:
            behind[link.uuid] = 0
            chain.append(link.uuid)
            link = by_id.get(link.parent or "")
        base = behind[link.uuid] + 1 if link and link.at == line.at else 0
        behind.update({uuid: base + steps for steps, uuid in enumerate(reversed(chain))})
    return sorted(by_id.values(), key=lambda line: (line.at, behind[line.uuid], line.uuid))


def _first_request(lines: list[_Line]) -> int:
    """Find where the work starts, past commands such as /clear that never reach the model."""
    start = 0
    for position, line in enumerate(lines):
        if line.message.role == "assistant" and not line.is_sidechain:
            break
        if line.message.role == "system" and line.message.text.startswith("<local-command-std"):
            start = position + 1
    return start


CLAUDE_CODE = Format(
    name="claude-code",
    description="Claude Code transcripts",
    recognises=_recognises,
    read=_read,
    assemble=_assemble,
    rank=20,
)
