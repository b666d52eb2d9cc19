"""LangSmith's runs, which are spans here: whole, nested, or as a post and a patch. Also its feedback."""

from collections.abc import Iterator
from typing import Any

from pipelines.ingest.formats import BadRecordError, Format, Fragment, Record
from pipelines.ingest.reading.exchanges import response_messages
from pipelines.ingest.reading.marks import Mark, Source
from pipelines.ingest.reading.spans import KINDS, WHOLE_TRACE, Span, Traces
from pipelines.ingest.reading.times import to_micros
from pipelines.ingest.reading.traces import assembler
from pipelines.ingest.reading.usage import Tokens, tokens_in
from pipelines.ingest.reading.values import (
    amount,
    dig,
    error_text,
    first,
    from_cell,
    label,
    mapping,
    mappings,
    number,
    parsed,
    sequence,
)

_SOURCES: dict[str | None, Source] = {"model": "machine", "auto_eval": "machine", "app": "person"}
_LISTS = ("post", "patch", "runs")


def _is_feedback(record: Record) -> bool:
    return "feedback_source" in record and "key" in record


def _rows(record: Record) -> list[Record]:
    rows = [row for key in _LISTS for row in mappings(record.get(key))]
    return rows or [mapping(record.get("root_run")) or record]


def _recognises(record: Record) -> bool:
    row = _rows(record)[0]
    return "dotted_order" in row or ("run_type" in row and "inputs" in row) or _is_feedback(row)


def _read(record: Record) -> Iterator[Fragment]:
    traces = Traces()
    waiting: list[tuple[Record, str | None, str | None]] = [(row, None, None) for row in _rows(record)]
    while waiting:
        row, trace_id, parent = waiting.pop()
        try:
            if _is_feedback(row):
                traces.add(label(first(row, "trace_id", "run_id")), Span(WHOLE_TRACE, marks=[_mark(row)]))
                continue
            # The dotted order is the path from the root: each part is a time, `Z`, and a run's id.
            path = [part.partition("Z")[2] for part in (label(row.get("dotted_order")) or "").split(".")]
            above = path[:-1] or sequence(row.get("parent_run_ids"))
            span = _span(row, path[-1], parent or (label(above[-1]) if above else None))
            trace_id = label(row.get("trace_id")) or trace_id or path[0] or (None if span.parent else span.id)
            traces.add(trace_id, span)
            waiting += [(child, trace_id, span.id) for child in mappings(row.get("child_runs"))]
        except BadRecordError as fault:
            traces.reject(fault)
    return traces.fragments()


def _span(row: Record, path_id: str, parent: str | None) -> Span:
    if not (run_id := label(first(row, "id", "run_id")) or path_id):
        raise BadRecordError("A LangSmith run has no id.")
    metadata = mapping(dig(from_cell(row.get("extra")), "metadata") or from_cell(row.get("metadata")))
    outputs = mapping(from_cell(row.get("outputs")))
    span = Span(
        run_id,
        label(row.get("parent_run_id")) or parent or None,
        label(row.get("name")),
        to_micros(row.get("start_time")),
        to_micros(row.get("end_time")),
        error_text(row.get("error")),
        kind=KINDS.get(str(row["run_type"]).lower(), "other") if row.get("run_type") else None,
        input=from_cell(row.get("inputs")) or None,
        output=outputs or row.get("outputs") or None,
        model=label(outputs.get("model") or metadata.get("ls_model_name")),
        cost_usd=amount(row.get("total_cost")),
        first_token=to_micros(row.get("first_token_time")),
    )
    if span.kind in ("llm", None) or row.get("total_tokens"):
        span.input_tokens, span.output_tokens = _tokens(row, outputs, metadata)
    if span.parent is None:
        span.agent = label(first(metadata, "agent_name", "lc_agent_name"))
        span.app = span.name
        span.session = label(row.get("thread_id"))
        span.version = label(first(metadata, "version", "revision_id"))
        span.metadata = metadata | {"tags": sequence(row.get("tags"))}
        if references := row.get("reference_outputs"):
            span.metadata["reference"] = parsed(references)
        # An average over people and machines together is neither a verdict nor anyone's grade.
        span.metadata["feedback_stats"] = mapping(row.get("feedback_stats"))
    return span


def _tokens(row: Record, outputs: Record, metadata: Record) -> Tokens:
    if row.get("total_tokens"):
        return tokens_in(row)
    usage: Any = first(outputs, "usage_metadata", "usage") or metadata.get("usage_metadata")
    for reply in response_messages(outputs)[:1] if "generations" in outputs else ():
        usage = usage or dig(reply, "kwargs", "usage_metadata") or dig(reply, "usage_metadata")
    return tokens_in(
        usage or dig(outputs, "llm_output", "token_usage") or dig(outputs, "llmOutput", "tokenUsage")
    )


def _mark(row: Record) -> Mark:
    origin = mapping(row.get("feedback_source"))
    source = _SOURCES.get(label(origin.get("type")))
    low, high = (number(dig(row, "feedback_config", end)) for end in ("min", "max"))
    return Mark(
        label(row.get("key")) or "feedback",
        first(row, "score", "value"),
        source,
        label(first(origin, "user_name", "user_id")) if source != "machine" else None,
        None if low is None or high is None else (low, high),
        label(row.get("comment")),
        to_micros(first(row, "modified_at", "created_at")),
    )


LANGSMITH = Format(
    name="langsmith",
    description="LangSmith runs and feedback",
    recognises=_recognises,
    read=_read,
    assemble=assembler("langsmith"),
    rank=20,
)
