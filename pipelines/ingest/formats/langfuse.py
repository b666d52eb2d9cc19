"""Langfuse: a downloaded trace, the API's answers, and exported tables of traces, observations and scores."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pipelines.ingest.formats import BadRecordError, Format, Fragment, Record
from pipelines.ingest.reading.marks import UNIT, Mark, Source
from pipelines.ingest.reading.spans import FAILED, KINDS, WHOLE_TRACE, Span, Traces
from pipelines.ingest.reading.times import to_micros
from pipelines.ingest.reading.traces import assembler
from pipelines.ingest.reading.usage import Tokens, langfuse_tokens, tokens_in
from pipelines.ingest.reading.values import (
    amount,
    dig,
    first,
    from_cell,
    label,
    listed,
    mapping,
    mappings,
    number,
    sequence,
    unquoted,
)

_SOURCES: dict[str | None, Source] = {"EVAL": "machine", "ANNOTATION": "person"}
# A score does not carry its scale. These are Langfuse's own evaluators, which score from 0 to 1.
_MANAGED = re.compile(
    r"hallucination|toxicity|helpfulness|conciseness|faithfulness|(answer|context)?.?(relevance|correctness)"
    r"|context.?(precision|recall)",
    re.IGNORECASE,
)
_BOOLEANS = {"true": True, "false": False}
_OTEL_DETAILS = ("attributes", "resourceAttributes", "scope")
_OF_TRACES = ("bookmarked", "htmlPath")
_OF_OBSERVATIONS = ("parentObservationId", "level", "usageDetails", "projectId")


@lru_cache(maxsize=1024)
def _camel(key: str) -> str:
    return re.sub(r"_(.)", lambda found: found[1].upper(), key)


def _fields(record: Record) -> Record:
    """The Python SDK and the blob exports write in snake case what the API writes in camel case."""
    is_snake = not record.keys().isdisjoint(("trace_id", "user_id", "session_id", "project_id", "html_path"))
    return {_camel(key): value for key, value in record.items()} if is_snake else record


def _is_trace(record: Record) -> bool:
    if "id" in record and "timestamp" in record and type(record.get("observations")) is list:
        return True
    return "id" in record and "timestamp" in record and not record.keys().isdisjoint(_OF_TRACES)


def _is_observation(record: Record) -> bool:
    return "traceId" in record and "startTime" in record and not record.keys().isdisjoint(_OF_OBSERVATIONS)


def _is_score(record: Record) -> bool:
    return "dataType" in record and "source" in record and ("traceId" in record or "projectId" in record)


def _scored_trace(score: Record) -> str | None:
    """Give None for a score of a session or an experiment."""
    if not first(score, "traceId", "subject", "sessionId", "datasetRunId"):
        raise BadRecordError(
            "The score does not say what it is of. Export it with the field group `subject`."
        )
    subject = _fields(mapping(from_cell(score.get("subject"))))
    return label(subject.get("id") if subject.get("kind") == "trace" else (score | subject).get("traceId"))


def _recognises(record: Record) -> bool:
    if "id" in mapping(record.get("trace")) and "observations" in record:
        return True
    record = _fields(listed(record, "data")[0])
    return _is_trace(record) or _is_observation(record) or _is_score(record)


def _read(record: Record) -> Iterator[Fragment]:
    traces = Traces()
    for row in map(_fields, listed(record, "data")):
        try:
            if _is_score(row):
                if trace_id := _scored_trace(row):
                    traces.add(trace_id, Span(WHOLE_TRACE, marks=[_mark(row)]))
            elif "traceId" in row:
                traces.add(label(row["traceId"]), _lone_observation(row))
            else:
                _add_trace(traces, _fields(mapping(row.get("trace")) or row), row)
        except BadRecordError as fault:
            traces.reject(fault)
    return traces.fragments()


def _add_trace(traces: Traces, trace: Record, download: Record) -> None:
    trace_id = label(trace.get("id"))
    # A trace's table has only the ids of its observations, and a download may list them twice.
    observations = mappings(download.get("observations")) or mappings(trace.get("observations"))
    whole = _of_trace(Span(WHOLE_TRACE, kind="other", start=to_micros(trace.get("timestamp"))), trace)
    whole.agent = label(trace.get("name"))
    whole.input, whole.output = _content(trace.get("input")), _content(trace.get("output"))
    whole.input_tokens, whole.output_tokens = (tokens or None for tokens in tokens_in(trace.get("usage")))
    whole.cost_usd = amount(trace.get("totalCost")) or None
    whole.marks = [_mark(_fields(score)) for score in mappings(trace.get("scores"))]
    if whole.start and not observations and (seconds := amount(trace.get("latency"))):
        whole.end = whole.start + round(seconds * 1e6)
    spans = [whole, *(_observation(_fields(each)) for each in observations)]
    for span in spans:
        traces.add(trace_id, span)


def _of_trace(span: Span, record: Record) -> Span:
    span.session = label(record.get("sessionId"))
    span.version = label(first(record, "version", "release"))
    metadata = {k: v for k, v in mapping(record.get("metadata")).items() if k not in _OTEL_DETAILS}
    span.metadata = metadata | {
        "user_id": record.get("userId"),
        "tags": sequence(record.get("tags")),
        "environment": record.get("environment"),
    }
    return span


def _content(value: Any) -> Any:
    return unquoted(value) or None


def _observation(record: Record) -> Span:
    if not (observation_id := label(record.get("id"))):
        raise BadRecordError("An observation has no id.")
    span = Span(
        observation_id,
        label(record.get("parentObservationId")),
        label(record.get("name")),
        to_micros(record.get("startTime")),
        to_micros(record.get("endTime")),
        label(record.get("statusMessage")) or FAILED if record.get("level") == "ERROR" else None,
        kind=KINDS.get(str(record.get("type")).lower(), "other"),
        model=label(first(record, "model", "providedModelName")),
        first_token=to_micros(record.get("completionStartTime")),
    )
    if span.kind != "embedding":
        span.input, span.output = _content(record.get("input")), _content(record.get("output"))
    if span.kind == "tool":
        attributes = mapping(dig(record, "metadata", "attributes"))
        span.name = label(first(attributes, "gen_ai.tool.name", "tool.name", "ai.toolCall.name")) or span.name
    elif span.kind == "agent":
        span.agent = span.name
    span.input_tokens, span.output_tokens = _tokens(record)
    # Langfuse writes a cost of 0 where it knows no price.
    cost = dig(record, "costDetails", "total") or first(record, "calculatedTotalCost", "totalCost")
    span.cost_usd = amount(cost) or None
    return span


def _lone_observation(record: Record) -> Span:
    """Where observations come without their trace, the root carries the trace's fields."""
    span = _observation(record)
    if span.parent is None or str(record.get("isRootObservation")).lower() == "true":
        _of_trace(span, record).app = span.name
        span.agent = label(record.get("traceName")) or span.agent
    return span


def _tokens(record: Record) -> Tokens:
    if details := mapping(from_cell(record.get("usageDetails"))):
        sent, received = langfuse_tokens(details)
    else:
        sent, received = tokens_in(record.get("usage") or (record.get("promptTokens") and record))
    return (sent, received) if sent or received else (None, None)


def _mark(score: Record) -> Mark:
    name = label(score.get("name")) or "score"
    source = _SOURCES.get(label(score.get("source")))
    value: Any = number(score.get("value"))
    if score.get("dataType") == "BOOLEAN":
        value = _BOOLEANS.get(str(score.get("value")).lower()) if value is None else bool(value)
    elif score.get("dataType") not in ("NUMERIC", None):
        value = first(score, "stringValue", "longStringValue", "value")
    return Mark(
        name,
        value,
        source,
        label(first(score, "authorUserName", "authorUserId")) if source != "machine" else None,
        UNIT if source == "machine" and _MANAGED.fullmatch(name) else None,
        label(score.get("comment")),
        to_micros(score.get("timestamp")),
    )


LANGFUSE = Format(
    name="langfuse",
    description="Langfuse traces, observations and scores",
    recognises=_recognises,
    read=_read,
    assemble=assembler("langfuse"),
    rank=20,
)
