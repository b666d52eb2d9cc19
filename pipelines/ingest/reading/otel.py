"""Reads the parts of an OpenTelemetry span that every container spells its own way."""

from base64 import b64decode
from typing import Any

from pipelines.ingest.formats import BadRecordError, Record
from pipelines.ingest.reading.attributes import Attributes, add_attributes, flattened
from pipelines.ingest.reading.spans import FAILED, Span
from pipelines.ingest.reading.times import to_micros
from pipelines.ingest.reading.values import dig, first, label, mapping, mappings

_STARTS = ("start_time", "start_time_unix_nano", "start_time_ns", "startTime", "startTimeUnixNano")
_ENDS = ("end_time", "end_time_unix_nano", "end_time_ns", "endTime", "endTimeUnixNano")


def hex_id(value: Any, digits: int) -> str | None:
    """Give an id as lower-case hex, be it hex, base64 or a number, so that two exports of a trace meet."""
    if type(value) is not str:
        return f"{value:0{digits}x}" if type(value) is int and value else None
    if value.endswith("="):
        try:
            value = b64decode(value, altchars=b"-_").hex()
        except ValueError:
            return str(value)
    return str(value).lower().removeprefix("0x") if value.strip("0x") else None


def span_id(value: Any) -> str:
    if found := hex_id(value, 16):
        return found
    raise BadRecordError("A span has no id.")


def status_error(code: Any, message: Any) -> str | None:
    is_error = code == 2 or (type(code) is str and code.upper().endswith(("ERROR", "2")))
    return label(message) or FAILED if is_error else None


def read_resource(attributes: Attributes) -> tuple[str | None, str | None, Attributes]:
    """Give the service's name and version, and what of the resource belongs in a run's context."""
    name = label(first(attributes, "service.name", "openinference.project.name"))
    context = {key: value for key, value in attributes.items() if key.startswith("verdictlake.")}
    if environment := first(attributes, "deployment.environment.name", "deployment.environment"):
        context["environment"] = environment
    is_named = name and not name.startswith("unknown_service")
    return name if is_named else None, label(attributes.get("service.version")), context


def read_flat_span(record: Record, attributes: Attributes) -> Span:
    """Read a span whose attributes are a plain object, as SDKs, Phoenix and MLflow write it."""
    status = mapping(record.get("status"))
    resource = mapping(record.get("resource"))
    app, version, context = read_resource(mapping(resource.get("attributes")) or resource)
    parent = first(record, "parent_span_id", "parent_id", "parentSpanId", "parentId")
    parent = parent or dig(record, "parent", "span_id") or dig(record, "parentSpanContext", "spanId")
    span = Span(
        span_id(
            first(record, "span_id", "context.span_id", "spanId")
            or dig(record, "context", "span_id")
            or record.get("id")
        ),
        hex_id(parent, 16),
        label(record.get("name")),
        to_micros(first(record, *_STARTS)),
        to_micros(first(record, *_ENDS)),
        status_error(
            first(status, "code", "status_code") or first(record, "status_code", "status"),
            first(status, "message", "description") or record.get("status_message"),
        ),
        app,
        version,
        context or None,
    )
    events = mappings(first(record, "events", "span_events"))
    add_attributes(
        span,
        dict(flattened(attributes)),
        [(first(event, "name", "event_name"), mapping(event.get("attributes"))) for event in events],
    )
    return span
