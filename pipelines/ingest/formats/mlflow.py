"""MLflow's traces, as `Trace.to_json` writes them or as rows of `search_traces`."""

import re
from collections.abc import Iterator
from typing import Any

from pipelines.ingest.formats import BadRecordError, Format, Reading, Record
from pipelines.ingest.reading.marks import Mark, Source
from pipelines.ingest.reading.otel import read_flat_span
from pipelines.ingest.reading.spans import WHOLE_TRACE, Span
from pipelines.ingest.reading.times import to_micros
from pipelines.ingest.reading.traces import read_trace
from pipelines.ingest.reading.usage import tokens_in
from pipelines.ingest.reading.values import (
    amount,
    decoded,
    dig,
    first,
    from_cell,
    label,
    listed,
    mapping,
    mappings,
)

_SOURCES: dict[str | None, Source] = {
    "HUMAN": "person",
    "LLM_JUDGE": "machine",
    "AI_JUDGE": "machine",
    "CODE": "machine",
}
_EXPECTED = {"expected_response": "answer", "expected_answer": "answer", "expected_facts": "facts"}
_STARTS = ("request_time", "timestamp_ms")
_DURATIONS = ("execution_duration_ms", "execution_time_ms", "execution_duration")
_SERIAL_NUMBER = re.compile(r"[-_ #]+[a-z]?\d{2,}$")


def _parts(record: Record) -> tuple[Record, Record]:
    """Give a trace's info and its data, which a table's row has side by side."""
    trace = mapping(record.get("trace"))
    if not trace:
        trace = record = {key: from_cell(value) for key, value in record.items()}
    return mapping(trace.get("info") or trace.get("trace_info")) or record, mapping(
        trace.get("data")
    ) or record


def _recognises(record: Record) -> bool:
    if record.keys().isdisjoint(("trace", "traces", "info", *_STARTS)):
        return False
    info, data = _parts(listed(record, "traces")[0])
    has_id = "trace_id" in info or "request_id" in info
    return has_id and first(info, *_STARTS) is not None and ("spans" in data or "request_preview" in info)


def _read(record: Record) -> Iterator[Reading]:
    for trace in listed(record, "traces"):
        info, data = _parts(trace)
        if not (trace_id := label(first(info, "trace_id", "request_id"))):
            raise BadRecordError("The trace has no id.")
        spans = [_span(raw) for raw in mappings(data.get("spans"))]
        whole = _whole(info, data, next((span for span in spans if span.parent is None), None))
        if reading := read_trace(trace_id, [whole, *spans], "mlflow"):
            for each in _assessments(info, "expectation"):
                name, expectation = str(first(each, "assessment_name", "name")), mapping(each["expectation"])
                value = expectation.get("value", decoded(dig(expectation, "serialized_value", "value")))
                reading.run.expected[_EXPECTED.get(name, name)] = value
            if first(info, "state", "status") == "ERROR":
                reading.run.status = "failed"
            yield reading


def _span(raw: Record) -> Span:
    attributes = mapping(raw.get("attributes"))
    if str(attributes.get("mlflow.traceRequestId")).startswith('"'):
        attributes = {k: v if k.startswith("mlflow.") else decoded(v) for k, v in attributes.items()}
    own = {"mlflow.spanType": "span_type", "mlflow.spanInputs": "inputs", "mlflow.spanOutputs": "outputs"}
    span = read_flat_span(raw, {key: raw.get(field) for key, field in own.items()} | attributes)
    span.agent = span.agent if span.parent else None  # The root's name is the trace's, which is read below.
    span.model = span.model or label(attributes.get("model")) or label(dig(span.output, "model"))
    return span


def _whole(info: Record, data: Record, root: Span | None) -> Span:
    details = mapping(first(info, "trace_metadata", "request_metadata"))
    tags = mapping(info.get("tags"))
    name = label(tags.get("mlflow.traceName")) or (root and root.name) or ""
    whole = Span(
        WHOLE_TRACE,
        start=to_micros(first(info, *_STARTS)),
        kind="other",
        agent=label(first(tags, "agent", "agent_name")) or _SERIAL_NUMBER.sub("", name[:200]) or None,
        session=label(details.get("mlflow.trace.session")),
        version=label(first(details, "mlflow.modelId", "mlflow.source.git.commit")),
        metadata={key: value for key, value in (details | tags).items() if not key.startswith("mlflow.")}
        | {"user_id": details.get("mlflow.trace.user")},
        cost_usd=amount(dig(details, "mlflow.trace.cost", "total_cost")),
        marks=[_mark(each) for each in _assessments(info, "feedback")],
    )
    whole.input_tokens, whole.output_tokens = tokens_in(details.get("mlflow.trace.tokenUsage"))
    if root is None:  # A preview may be cut short, so it serves only where there are no spans.
        whole.input = decoded(first(data, "request") or info.get("request_preview"))
        whole.output = decoded(first(data, "response") or info.get("response_preview"))
        if whole.start and (duration := amount(first(info, *_DURATIONS))) is not None:
            whole.end = whole.start + round(duration * 1000)
    return whole


def _assessments(info: Record, kind: str) -> list[Record]:
    """Give the feedback or the expectations, without those that a later one has overridden."""
    return [
        each
        for each in mappings(info.get("assessments"))
        if each.get(kind) and each.get("valid") is not False
    ]


def _mark(assessment: Record) -> Mark:
    origin: Any = assessment.get("source")
    source = _SOURCES.get(label(dig(origin, "source_type")))
    return Mark(
        label(first(assessment, "assessment_name", "name")) or "feedback",
        dig(assessment, "feedback", "value"),
        source,
        label(dig(origin, "source_id")) if source == "person" else None,
        comment=label(assessment.get("rationale")),
        at=to_micros(first(assessment, "last_update_time", "create_time", "create_time_ms")),
    )


MLFLOW = Format(name="mlflow", description="MLflow traces", recognises=_recognises, read=_read, rank=20)
