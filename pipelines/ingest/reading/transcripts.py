"""Reads the fields that people log beside a transcript."""

from collections.abc import Collection
from typing import Any

import xxhash

from pipelines.ingest.formats import Record
from pipelines.ingest.reading.metadata import add_metadata
from pipelines.ingest.reading.times import to_time
from pipelines.ingest.reading.usage import tokens_in
from pipelines.ingest.reading.values import amount, count, error_text, first, label, mapping
from pipelines.run import Run, as_text

_FIELDS: dict[str, tuple[Any, ...]] = {
    "run_id": (label, "run_id", "id"),
    "agent": (label, "agent", "agent_name"),
    "started_at": (to_time, "started_at", "timestamp", "created_at", "created"),
    "duration_ms": (amount, "duration_ms", "latency_ms"),
    "error": (error_text, "error"),
    "version": (label, "version"),
    "session_id": (label, "session_id", "conversation_id", "thread_id"),
    "arm": (label, "arm"),
    "pair_id": (label, "pair_id"),
    "input_tokens": (count, "input_tokens", "prompt_tokens"),
    "output_tokens": (count, "output_tokens", "completion_tokens"),
    "cost_usd": (amount, "cost_usd", "cost"),
}
_NOT_CONTEXT = frozenset(
    {
        *(key for _, *keys in _FIELDS.values() for key in keys),
        *("messages", "system", "instructions", "response", "completion", "model", "usage", "status"),
        *("metadata", "context", "tools", "functions", "tool_choice", "parallel_tool_calls", "stream"),
    }
)


def has_own_fields(record: Record) -> bool:
    """Tell a run in the product's own format, which may carry messages too, from a transcript."""
    return "input" in record or "output" in record


def id_from_opening(*parts: Any) -> str:
    """Give an id to a trajectory that is saved again after each step. A time must be among the parts."""
    return xxhash.xxh3_64_hexdigest(as_text(parts).encode())


def add_side_fields(run: Run, record: Record, read: Collection[str] = ()) -> None:
    if "usage" in record:
        run.input_tokens, run.output_tokens = tokens_in(record["usage"])
    for field, (convert, *keys) in _FIELDS.items():
        if not record.keys().isdisjoint(keys) and (value := convert(first(record, *keys))) is not None:
            setattr(run, field, value)
    if record.get("status") in ("failed", "cancelled", "running"):
        run.status = record["status"]
    elif run.error and record.get("status") != "completed":
        run.status = "failed"
    others = {key: value for key, value in record.items() if key not in _NOT_CONTEXT and key not in read}
    for key in ("metadata", "context"):
        others |= mapping(record.get(key)) or {key: record.get(key)}
    add_metadata(run, others)
