"""Anthropic's Messages API: a request, a reply, the two together, and the lines of a batch.

A bare transcript in Anthropic's blocks is read by `openai-messages`, which knows every spelling of a message.
"""

from collections.abc import Iterator
from typing import Any

from pipelines.ingest.formats import Format, Reading, Record
from pipelines.ingest.reading.exchanges import read_exchange
from pipelines.ingest.reading.transcripts import add_side_fields, has_own_fields
from pipelines.ingest.reading.values import dig, error_text, first, mapping
from pipelines.run import Run

_REQUESTS = ("request", "params")
_ENDINGS = ("succeeded", "errored", "canceled", "expired")


def _is_reply(value: Any) -> bool:
    return dig(value, "type") == "message" and dig(value, "role") == "assistant" and "usage" in mapping(value)


def _recognises(record: Record) -> bool:
    if "custom_id" in record and (
        dig(record, "result", "type") in _ENDINGS or dig(record, "params", "messages")
    ):
        return True
    is_request = "messages" in record and "max_tokens" in record and "claude" in str(record.get("model"))
    is_logged = _is_reply(record.get("response")) or (is_request and "response" not in record)
    return _is_reply(record) or (is_logged and not has_own_fields(record))


def _read(record: Record) -> Iterator[Reading]:
    if _is_reply(record):
        yield Reading(read_exchange(None, record))
        return
    result = mapping(record.get("result"))
    if result.get("type") in ("canceled", "expired"):
        run = Run(status="cancelled", error=f"The request was {result['type']} before it ran.")
    elif result.get("type") == "errored":
        error = error_text(dig(result, "error", "error") or result.get("error"))
        run = Run(status="failed", error=error or "The request failed.")
    else:
        run = read_exchange(
            first(record, *_REQUESTS) or record, result.get("message") or record.get("response")
        )
    add_side_fields(run, record, read=(*_REQUESTS, "result"))
    yield Reading(run)


ANTHROPIC_MESSAGES = Format(
    name="anthropic-messages",
    description="Anthropic requests, replies and batch results",
    recognises=_recognises,
    read=_read,
    rank=60,
)
