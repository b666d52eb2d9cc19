"""Claude Code's transcripts and `stream-json` output. A session is one run, with its sub-agents."""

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
from pipelines.ingest.reading.values import amount, count, first, label, mapping, total

_BOOKKEEPING = {
    "summary": "leafUuid",
    "file-history-snapshot": "messageId",
    "mode": "sessionId",
    "tag": "sessionId",
    "relocated": "sessionId",
}
_COMMAND = re.compile(r"<command-(name|args)>([^<]*)<")
_NOT_THE_USER = re.compile(
    r"<(local-command-|bash-|task-notification>|session-start-hook>|tick>|goal>)|\[Request interrupted"
    r"|<(?P<note>system-reminder|ide_opened_file|ide_selection)>.*</(?P=note)>\s*$",
    re.DOTALL,
)
_NO_MODEL = "<synthetic>"
_HOUSEKEEPING = "model-calls"  # The sub-agent under which calls such as a compaction's are recorded.
_STREAMED = ("system", "user", "assistant", "result", "stream_event", "tool_progress", "rate_limit_event")
_TOTALS = "totals"
_SENT = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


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
    is_copy: bool = False
    """A fork starts with the lines of another session, which paid for them."""


_decode = msgspec.json.Decoder(_Line).decode


def _recognises(record: Record) -> bool:
    is_line = "sessionId" in record and "uuid" in record and "parentUuid" in record
    kind = str(record.get("type"))
    # Most releases add a kind of note about the session, such as `custom-title` or `last-prompt`.
    is_note = "-" in kind and "sessionId" in record and not has_content(layout_of(tuple(record)))
    is_note = is_note and (kind == "api-request-blob" or record.keys().isdisjoint(("message", "messages")))
    is_streamed = kind in _STREAMED and "session_id" in record and "uuid" in record
    is_streamed = is_streamed and ("subtype" in record or not has_content(layout_of(tuple(record))))
    return is_line or is_note or is_streamed or _is_sidecar(record) or _BOOKKEEPING.get(kind) in record


def _is_sidecar(record: Record) -> bool:
    """Beside each sub-agent's transcript lies a `.meta.json` that describes it."""
    return "agentType" in record and ("toolUseId" in record or record.keys() <= {"agentType", "description"})


def _read(record: Record) -> Iterator[Fragment]:
    if "type" not in record and not _is_sidecar(record):
        raise BadRecordError("The record has no type, so it is no line of a Claude Code transcript.")
    raw = mapping(record.get("message"))
    session, uuid = label(first(record, "sessionId", "session_id")), label(record.get("uuid"))
    if session and record.get("modelUsage"):
        yield Fragment(session, _TOTALS, msgspec.json.encode(_totals(record)))
    if not raw or record.get("type") not in ("user", "assistant") or record.get("agentId") == _HOUSEKEEPING:
        return
    if "parentUuid" not in record and "timestamp" not in record:
        raise BadRecordError("The line has no time to order it by. Ingest the session's transcript instead.")
    if not session or not uuid:
        raise BadRecordError("The line has a message, but no sessionId or no uuid.")
    message = read_message(raw)
    is_injected = record.get("isMeta") or record.get("isCompactSummary")
    if message.role == "user" and (is_injected or _NOT_THE_USER.match(message.text)):
        message.role = "system"
    is_typed = message.role == "user" and message.text
    line = _Line(
        uuid,
        label(record.get("parentUuid")),
        to_micros(record.get("timestamp")) or 0,
        message,
        bool(record.get("isSidechain") or record.get("parent_tool_use_id")),
        bool(record.get("isApiErrorMessage") or record.get("error")),
        label(raw.get("id")),
        None if raw.get("model") == _NO_MODEL else label(raw.get("model")),
        tokens_in(raw.get("usage")),
        amount(record.get("costUSD")),
        label(record.get("version")),
        {"cwd": record.get("cwd"), "git_branch": record.get("gitBranch")} if is_typed else {},
        "forkedFrom" in record or record.get("requestSessionId", session) != session,
    )
    yield Fragment(session, uuid, msgspec.json.encode(line))


def _totals(record: Record) -> _Line:
    """Read what a session has used so far, which is written each time that it exits."""
    usages = list(map(mapping, mapping(record["modelUsage"]).values()))
    sent = total(count(usage.get(key)) for usage in usages for key in _SENT)
    tokens = sent, total(count(usage.get("outputTokens")) for usage in usages)
    cost = (
        None if record.get("hasUnknownModelCost") else amount(first(record, "totalCostUSD", "total_cost_usd"))
    )
    return _Line(_TOTALS, None, 0, Message(""), False, False, None, None, tokens, cost, None, {})


def _assemble(session: str, payloads: Sequence[bytes]) -> Reading | None:
    stored = [_decode(payload) for payload in payloads]
    lines = _in_order([line for line in stored if line.uuid != _TOTALS])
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
    replies = _paid_for(stored)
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


def _paid_for(lines: list[_Line]) -> list[_Line]:
    """Give the lines whose usage adds up to the session's: its totals, if they are up to date and its own."""
    # Each line of a reply repeats its usage, and the count of output tokens grows as it is written.
    replies = {
        line.reply_id or line.uuid: line
        for line in sorted(lines, key=lambda line: line.tokens[1] or 0)
        if line.model and not line.is_copy
    }.values()
    received = sum(line.tokens[1] or 0 for line in replies)
    totals = [line for line in lines if line.uuid == _TOTALS and (line.tokens[1] or 0) >= received]
    return totals if totals and not any(line.is_copy for line in lines) else list(replies)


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
    description="Claude Code transcripts and stream-json output",
    recognises=_recognises,
    read=_read,
    assemble=_assemble,
    rank=20,
)
