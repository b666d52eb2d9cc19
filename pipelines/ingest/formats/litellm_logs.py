"""LiteLLM's standard logging payloads, and the proxy's spend logs. Each is one call of a model."""

from collections.abc import Iterator
from typing import Any

from pipelines.ingest.formats import Format, Reading, Record
from pipelines.ingest.reading.exchanges import response_id
from pipelines.ingest.reading.spans import FAILED, Span
from pipelines.ingest.reading.times import to_micros
from pipelines.ingest.reading.traces import read_trace
from pipelines.ingest.reading.values import amount, count, dig, error_text, first, label, mapping, sequence
from pipelines.run import as_text

_REDACTED = "redacted-by-litellm"


def _read(record: Record) -> Iterator[Reading]:
    metadata = mapping(record.get("metadata"))
    call_type = label(record.get("call_type")) or ""
    span = Span(
        "call",
        name=call_type,
        start=to_micros(record.get("startTime")),
        end=to_micros(record.get("endTime")),
        kind="llm",
        input=_shown(record.get("messages")) or _shown(record.get("proxy_server_request")),
        output=None if "embedding" in call_type else _shown(record.get("response")),
        system=_shown(dig(record, "model_parameters", "instructions")),
        app=label(first(metadata, "user_api_key_alias", "user_api_key_team_alias")),
        session=label(first(record, "session_id", "trace_id")),
        model=label(record.get("model")),
        input_tokens=count(record.get("prompt_tokens")),
        output_tokens=count(record.get("completion_tokens")),
        cost_usd=_cost(record),
        first_token=to_micros(record.get("completionStartTime")) if record.get("stream") is True else None,
    )
    # Of the metadata, only what the caller sent is kept. The rest describes keys.
    own = mapping(metadata.get("requester_metadata")) | mapping(metadata.get("spend_logs_metadata"))
    span.agent = label(first(own, "agent", "agent_name"))
    span.metadata = own | {
        "team": metadata.get("user_api_key_team_alias"),
        "user_id": record.get("end_user"),
        "tags": sequence(record.get("request_tags")),
    }
    if record.get("status") == "failure":
        error = (
            record.get("error_str") or record.get("error_information") or metadata.get("error_information")
        )
        span.error = error_text(error) or FAILED
    if reading := read_trace(response_id(first(record, "id", "request_id")), [span], "litellm"):
        reading.open_since = None  # A payload is written once, when its call is over.
        yield reading


def _shown(content: Any) -> Any:
    """Give content that was logged, and None for the placeholder of content that was not."""
    return None if content in ("{}", "[]") or not content or _REDACTED in as_text(content)[:2000] else content


def _cost(record: Record) -> float | None:
    """LiteLLM writes 0 for a model that it has no price for, and may make up an entry with prices of 0."""
    cost = amount(first(record, "response_cost", "spend"))
    is_priced = dig(record, "model_map_information", "model_map_value", "input_cost_per_token")
    return cost if cost or is_priced or str(record.get("cache_hit")) == "True" else None


LITELLM = Format(
    name="litellm",
    description="LiteLLM logging payloads and spend logs",
    recognises=lambda record: "call_type" in record and "startTime" in record,
    read=_read,
    rank=20,
)
