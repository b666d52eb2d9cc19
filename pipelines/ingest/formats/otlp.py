"""OTLP JSON, as the OpenTelemetry Collector and Tempo write it: spans, and GenAI events among logs."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from pipelines.ingest.formats import BadRecordError, Format, Fragment, Record
from pipelines.ingest.reading.attributes import Attributes, add_attributes, evaluation, event_message
from pipelines.ingest.reading.otel import hex_id, read_resource, span_id, status_error
from pipelines.ingest.reading.spans import Said, Span, Traces
from pipelines.ingest.reading.times import to_micros
from pipelines.ingest.reading.traces import assembler
from pipelines.ingest.reading.values import dig, first, label, mapping, number


class _Proto(msgspec.Struct, rename="camel", gc=False):
    """Only the fields named below are decoded, which is most of this reader's speed."""


class _Value(_Proto):
    string_value: Any = None
    int_value: Any = None
    double_value: Any = None
    bool_value: Any = None
    array_value: "_Array | None" = None
    kvlist_value: "_Pairs | None" = None

    def plain(self) -> Any:
        if type(self.int_value) is str:
            return int(self.int_value) if _INTEGER.fullmatch(self.int_value) else self.int_value
        if self.array_value is not None:
            return [value.plain() for value in self.array_value.values or ()]
        if self.kvlist_value is not None:
            return _attributes(self.kvlist_value.values)
        for value in (self.int_value, self.string_value, self.bool_value):
            if value is not None:
                return value
        return number(self.double_value)


class _Pair(_Proto):
    key: str = ""
    value: _Value | None = None


class _Array(_Proto):
    values: list[_Value] | None = None


class _Pairs(_Proto):
    values: list[_Pair] | None = None


class _Event(_Proto):
    name: Any = None
    attributes: list[_Pair] | None = None


class _Status(_Proto):
    code: Any = None
    message: Any = None


class _Span(_Proto):
    trace_id: Any = None
    span_id: Any = None
    parent_span_id: Any = None
    name: Any = None
    start_time_unix_nano: Any = None
    end_time_unix_nano: Any = None
    attributes: list[_Pair] | None = None
    events: list[_Event] | None = None
    status: _Status | None = None


class _LogRecord(_Proto):
    trace_id: Any = None
    span_id: Any = None
    time_unix_nano: Any = None
    observed_time_unix_nano: Any = None
    event_name: Any = None
    body: _Value | None = None
    attributes: list[_Pair] | None = None


class _Scope(_Proto):
    spans: list[_Span] | None = None
    log_records: list[_LogRecord] | None = None


class _Group(_Proto):
    resource: _Event | None = None
    scope_spans: list[_Scope] | None = None
    instrumentation_library_spans: list[_Scope] | None = None
    scope_logs: list[_Scope] | None = None


class _Export(_Proto):
    resource_spans: list[_Group] | None = None
    batches: list[_Group] | None = None
    resource_logs: list[_Group] | None = None


_INTEGER = re.compile(r"-?[0-9]{1,20}")
_SIGNALS = frozenset(
    {
        "resourceSpans",
        "resourceLogs",
        "resourceMetrics",
        "resource_spans",
        "resource_logs",
        "resource_metrics",
    }
)
_decode = msgspec.json.Decoder(_Export).decode


def _export_in(record: Record) -> Record | None:
    for export in (record, mapping(record.get("trace")), mapping(record.get("result"))):
        batches = export.get("batches")
        if not _SIGNALS.isdisjoint(export) or (
            type(batches) is list and batches and dig(batches[0], "resource")
        ):
            return export
    return None


def _read_line(line: bytes) -> Iterator[Fragment]:
    return _fragments(_decode(line), Traces())


def _read(record: Record) -> Iterator[Fragment]:
    export = _export_in(record)
    if export is None:
        raise BadRecordError("The record has no resourceSpans, so it is not OTLP.")
    if "resource_spans" in export or "resource_logs" in export:
        export = _camel_case(export)
    traces = Traces()
    try:
        whole = msgspec.convert(export, _Export)
    except msgspec.ValidationError:
        whole = msgspec.convert(_without_malformed_spans(export, traces), _Export)
    return _fragments(whole, traces)


def _without_malformed_spans(value: Any, traces: Traces) -> Any:
    """One line holds the spans of many runs, so each malformed one is rejected alone."""
    if type(value) is list:
        return [_without_malformed_spans(each, traces) for each in value]
    if type(value) is not dict:
        return value
    if type(value.get("spans")) is not list:
        return {key: _without_malformed_spans(each, traces) for key, each in value.items()}
    spans = []
    for raw in value["spans"]:
        try:
            spans.append(msgspec.convert(raw, _Span))
        except msgspec.ValidationError as error:
            traces.reject(BadRecordError(f"A span is not valid OTLP: {error}."))
    return {"spans": spans}


def _camel_case(value: Any) -> Any:
    """Protobuf's JSON may also keep the fields' own names. Users' keys are values here, so they stay."""
    if type(value) is dict:
        return {
            re.sub(r"_(.)", lambda m: m[1].upper(), key): _camel_case(each) for key, each in value.items()
        }
    return list(map(_camel_case, value)) if type(value) is list else value


def _attributes(pairs: list[_Pair] | None) -> Attributes:
    return {pair.key: pair.value.string_value or pair.value.plain() for pair in pairs or () if pair.value}


def _fragments(export: _Export, traces: Traces) -> Iterator[Fragment]:
    for group in (*(export.resource_spans or export.batches or ()), *(export.resource_logs or ())):
        resource = read_resource(_attributes(group.resource and group.resource.attributes))
        for scope in group.scope_spans or group.instrumentation_library_spans or group.scope_logs or ():
            for raw in scope.spans or ():
                try:
                    traces.add(hex_id(raw.trace_id, 32), _span(raw, *resource))
                except BadRecordError as fault:
                    traces.reject(fault)
            for position, logged in enumerate(scope.log_records or ()):
                try:
                    if span := _logged_span(logged, position):
                        traces.add(hex_id(logged.trace_id, 32), span)
                except BadRecordError as fault:
                    traces.reject(fault)
    return traces.fragments()


def _span(raw: _Span, app: str | None, version: str | None, context: Attributes) -> Span:
    span = Span(
        span_id(raw.span_id),
        hex_id(raw.parent_span_id, 16),
        label(raw.name),
        to_micros(raw.start_time_unix_nano),
        to_micros(raw.end_time_unix_nano),
        status_error(raw.status.code, raw.status.message) if raw.status else None,
        app,
        version,
        dict(context) if context else None,
    )
    events = [(event.name, _attributes(event.attributes)) for event in raw.events] if raw.events else []
    add_attributes(span, _attributes(raw.attributes), events)
    return span


def _logged_span(logged: _LogRecord, position: int) -> Span | None:
    """Read a GenAI event as a part of its span. Other log records say nothing of a run."""
    attributes = _attributes(logged.attributes)
    name = str(logged.event_name or first(attributes, "event.name"))
    if not name.startswith("gen_ai."):
        return None
    time = logged.time_unix_nano if to_micros(logged.time_unix_nano) else logged.observed_time_unix_nano
    span = Span(span_id(logged.span_id))
    body = mapping(logged.body and logged.body.plain())
    if said := event_message(name, body):
        span.said = [Said(to_micros(time) or 0, position, *said)]
    elif name == "gen_ai.evaluation.result":
        span.marks = evaluation(attributes, to_micros(time))
    else:
        span.input, span.output, span.system = (
            (attributes | body).get(f"gen_ai.{key}")
            for key in ("input.messages", "output.messages", "system_instructions")
        )
    return span


OTLP = Format(
    name="otlp",
    description="OpenTelemetry OTLP JSON: the GenAI conventions, OpenInference and OpenLLMetry",
    recognises=lambda record: _export_in(record) is not None,
    read=_read,
    read_line=_read_line,
    assemble=assembler("otel"),
    rank=10,
)
