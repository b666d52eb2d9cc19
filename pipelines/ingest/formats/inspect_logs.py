"""Inspect's logs, as `.json` or as an `.eval` archive. One sample in one epoch is a run."""

import sys
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any
from zipfile import ZipFile

from pipelines.ingest.formats import BadRecordError, Format, Reading, Record
from pipelines.ingest.reading.conversation import Conversation
from pipelines.ingest.reading.exchanges import response_messages
from pipelines.ingest.reading.marks import UNIT, Mark, add_marks
from pipelines.ingest.reading.messages import read_message
from pipelines.ingest.reading.metadata import add_metadata
from pipelines.ingest.reading.span_content import read_request
from pipelines.ingest.reading.times import to_micros, to_time
from pipelines.ingest.reading.values import amount, count, dig, error_text, label, mapping, mappings, total

# Inspect compresses with zstd, which Python's own zipfile reads only from 3.14.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_HEADERS = ("header.json", "_journal/start.json")  # The first is written only when the eval ends.
_GRADES = {"C": "correct", "I": "incorrect", "P": "partial", "N": "incorrect"}
_UNSCORED = ("grader_failed", "scoring_failed", "excluded")
_ATTACHMENT = "attachment://"


def _unzip(archive: ZipFile) -> Iterable[bytes] | None:
    names = dict.fromkeys(archive.namelist())
    header = next((name for name in _HEADERS if name in names), None)
    return None if header is None else _samples(archive, header, names)


def _samples(archive: ZipFile, header: str, names: Iterable[str]) -> Iterator[bytes]:
    assert archive.fp
    try:
        with zipfile.ZipFile(archive.fp) as members:
            log = members.read(header)
            for name in names:
                if name.startswith("samples/") and name.endswith(".json"):
                    yield b'{"log":%b,"samples":[%b]}' % (log, members.read(name))
    except (zipfile.BadZipFile, ZstdError) as error:
        raise BadRecordError(str(error)) from error


def _recognises(record: Record) -> bool:
    log = mapping(record.get("log")) or record
    return "plan" in log and "task" in mapping(log.get("eval"))


def _read(record: Record) -> Iterator[Reading]:
    spec = mapping(dig(record, "log", "eval") or record.get("eval"))
    if not (samples := mappings(record.get("samples"))):
        raise BadRecordError("The Inspect log holds no samples.")
    faults = []
    for sample in samples:
        try:
            yield _sample(spec, sample)
        except BadRecordError as fault:
            faults.append(f"Sample {sample.get('id')}: {fault}")
    if faults:
        raise BadRecordError(" ".join(faults[:3]))


def _sample(spec: Record, sample: Record) -> Reading:
    asked = read_request(sample["input"])[0] if type(sample.get("input")) is list else sample.get("input")
    conversation = Conversation(label(asked))
    conversation.extend(_resolved(mappings(sample.get("messages")), mapping(sample.get("attachments"))))
    events = mappings(sample.get("events"))
    usages = _usages(sample, events)
    output = mapping(sample.get("output"))
    replies = [read_message(reply, "assistant").text for reply in response_messages(output)]
    error = error_text(sample.get("error"))
    seconds = amount(sample.get("total_time"))
    log_id = spec.get("eval_id") or spec.get("task_id")
    run = conversation.to_run(
        run_id=label(sample.get("uuid")) or f"{log_id}/{sample.get('id')}/{sample.get('epoch')}",
        agent=label(spec.get("task")) or "",
        started_at=to_time(sample.get("started_at") or (events and events[0].get("timestamp")))
        or to_time(spec.get("created")),
        duration_ms=None if seconds is None else seconds * 1000,
        status="completed" if not error else "cancelled" if error.startswith("CancelledError") else "failed",
        output=label(output.get("completion")) or "".join(replies) or None,
        error=error,
        model=label(spec.get("model")),
        version=label(spec.get("task_version")),
        session_id=label(log_id),
        input_tokens=total(map(_input_tokens, usages)),
        output_tokens=total(count(usage.get("output_tokens")) for usage in usages),
        cost_usd=total(amount(usage.get("total_cost")) for usage in usages),
    )
    own = {"sample_id": sample.get("id"), "epoch": sample.get("epoch"), "target": sample.get("target")}
    own |= {"choices": sample.get("choices"), "limit": dig(sample, "limit", "type")}
    add_metadata(run, mapping(sample.get("metadata")) | own)
    reading = Reading(run)
    add_marks(reading, _marks(spec, mapping(sample.get("scores"))), "inspect")
    if sample.get("invalidation"):
        reading.scores = []
    return reading


def _resolved(value: Any, attachments: Record) -> Any:
    if type(value) is str:
        return attachments.get(value[len(_ATTACHMENT) :], value) if value.startswith(_ATTACHMENT) else value
    if type(value) is dict and attachments:
        return {key: _resolved(each, attachments) for key, each in value.items()}
    return [_resolved(each, attachments) for each in value] if type(value) is list else value


def _usages(sample: Record, events: list[Record]) -> list[Record]:
    """Give the usage of each call before scoring began. A sample's own total includes its graders' calls."""
    if not any(event.get("event") == "model" and dig(event, "output", "usage") for event in events):
        return list(map(mapping, mapping(sample.get("model_usage")).values()))
    return [
        mapping(dig(event, "output", "usage"))
        for event in takewhile(lambda event: event.get("type") not in ("scorer", "scorers"), events)
        if event.get("event") == "model" and event.get("role") != "grader"
    ]


def _input_tokens(usage: Record) -> int | None:
    """Add cached tokens, unless the total shows that this provider's input already holds them."""
    sent, received, whole = (count(usage.get(f"{side}_tokens")) for side in ("input", "output", "total"))
    cached = sum(count(usage.get(f"input_tokens_cache_{way}")) or 0 for way in ("read", "write"))
    return sent + cached if sent is not None and sent + cached + (received or 0) <= (whole or 0) else sent


def _marks(spec: Record, scores: Record) -> Iterator[Mark]:
    # A number has no stated scale, but a scorer that is summed up as an accuracy scores from 0 to 1.
    shares = ["f1"] + [
        scorer.get("score_name") or scorer.get("name")
        for scorer in mappings(spec.get("scorers"))
        if any(str(metric.get("name")).endswith("accuracy") for metric in mappings(scorer.get("metrics")))
    ]
    for scorer, score in scores.items():
        reason = dig(score, "reason")
        value = reason if reason in _UNSCORED else dig(score, "value")
        edits = [
            mapping(edit["provenance"]) for edit in mappings(dig(score, "history")) if edit.get("provenance")
        ]
        edit = edits[-1] if edits else {}
        parts = {f"{scorer}.{k}": v for k, v in value.items()} if type(value) is dict else {scorer: value}
        for name, part in parts.items():
            yield Mark(
                name,
                _GRADES.get(part, part) if type(part) is str else part,
                "person" if edit else "machine",
                label(edit.get("author")),
                UNIT if scorer in shares else None,
                label(edit.get("reason") or dig(score, "explanation")),
                to_micros(edit.get("timestamp")),
            )


INSPECT = Format(
    name="inspect",
    description="Inspect logs, as .json or .eval",
    recognises=_recognises,
    read=_read,
    unzip=_unzip,
    rank=20,
)
