"""OpenTelemetry spans as plain objects: from an SDK's exporter, or as Phoenix's tables and API give them."""

from collections.abc import Iterator
from typing import Any

from pipelines.ingest.formats import BadRecordError, Format, Fragment, Record
from pipelines.ingest.reading.otel import hex_id, read_flat_span
from pipelines.ingest.reading.spans import WHOLE_TRACE, Span, Traces
from pipelines.ingest.reading.traces import assembler
from pipelines.ingest.reading.values import dig, first, listed, mapping

_COLUMN = "attributes."


def _trace_id(record: Record) -> Any:
    return first(record, "trace_id", "context.trace_id", "traceId") or dig(record, "context", "trace_id")


def _is_span(record: Record) -> bool:
    return "context.trace_id" in record or (
        "attributes" in record and "name" in record and _trace_id(record) is not None
    )


def _read(record: Record) -> Iterator[Fragment]:
    traces, trace_id = Traces(), None
    for raw in [record] if _is_span(record) else listed(record, "spans", "data"):
        attributes = {key[len(_COLUMN) :]: value for key, value in raw.items() if key.startswith(_COLUMN)}
        attributes |= mapping(raw.get("attributes"))
        if "span_kind" in raw:
            attributes["openinference.span.kind"] = raw["span_kind"]
        trace_id = hex_id(_trace_id(raw), 32)
        try:
            traces.add(trace_id, read_flat_span(raw, attributes))
        except BadRecordError as fault:
            traces.reject(fault)
    if trace_id and record.get("final_output") is not None:
        traces.add(trace_id, Span(WHOLE_TRACE, output=record["final_output"]))
    return traces.fragments()


OTEL_SPANS = Format(
    name="otel-spans",
    description="OpenTelemetry spans as plain objects, and Phoenix's exports",
    recognises=lambda record: _is_span(record) or _is_span(listed(record, "spans", "data")[0]),
    read=_read,
    assemble=assembler("otel"),
    rank=30,
)
