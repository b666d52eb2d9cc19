"""OpenAI's chat transcripts, completions, Responses objects and batch files, and others in their shape."""

from collections.abc import Iterator

from pipelines.ingest.formats import Format, Reading, Record
from pipelines.ingest.reading.exchanges import as_messages, read_exchange, request_messages
from pipelines.ingest.reading.transcripts import add_side_fields, has_own_fields
from pipelines.ingest.reading.values import dig, error_text, first, from_cell, label, mapping

_REQUESTS = ("responses_create_params", "request", "body")
_TRANSCRIPTS = ("messages", "conversations", "conversation")


def _is_response(value: Record) -> bool:
    return value.get("object") in ("response", "chat.completion", "text_completion") or (
        "choices" in value and "model" in value and "usage" in value
    )


def _is_batch_result(record: Record) -> bool:
    return "custom_id" in record and ("status_code" in mapping(record.get("response")) or "error" in record)


def _request(record: Record) -> Record:
    for key in _TRANSCRIPTS:
        if messages := as_messages(from_cell(record.get(key))):
            return record | {"messages": messages}
    return mapping(first(record, *_REQUESTS))


def _recognises(record: Record) -> bool:
    if _is_response(record):
        return True
    return not has_own_fields(record) and (
        _is_batch_result(record)
        or _is_response(mapping(record.get("response")))
        or bool(request_messages(_request(record)))
    )


def _read(record: Record) -> Iterator[Reading]:
    if _is_response(record):
        run = read_exchange(record, record)
        add_side_fields(run, {"metadata": record.get("metadata")})
    elif _is_batch_result(record):
        code = label(dig(record, "response", "status_code")) or "200"
        body = mapping(dig(record, "response", "body"))
        error = error_text(record.get("error") or body.get("error"))
        run = read_exchange(None, body | {"error": error or (None if code == "200" else f"HTTP {code}")})
        add_side_fields(run, record)
    else:
        run = read_exchange(_request(record), first(record, "response", "completion"))
        add_side_fields(run, record, read=(*_REQUESTS, *_TRANSCRIPTS))
    yield Reading(run)


OPENAI_MESSAGES = Format(
    name="openai-messages",
    description="OpenAI chat transcripts, completions, Responses objects and batch output",
    recognises=_recognises,
    read=_read,
    rank=70,
)
