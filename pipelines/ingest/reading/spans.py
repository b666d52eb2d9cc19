"""A span in no tool's spelling, and how a trace's spans are stored until the trace is put together."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import msgspec
import xxhash

from pipelines.ingest.formats import BadRecordError, Fragment
from pipelines.ingest.reading.marks import Mark
from pipelines.run import as_text

Kind = Literal["llm", "tool", "retrieval", "agent", "evaluator", "embedding", "other"]

KINDS: dict[str, Kind] = {
    **dict.fromkeys(("llm", "chat", "chat_model", "generation", "completion", "text_completion"), "llm"),
    **dict.fromkeys(("generate_content", "call_llm", "ai.generatetext", "ai.streamtext"), "llm"),
    **dict.fromkeys(("ai.generatetext.dogenerate", "ai.streamtext.dostream"), "llm"),
    **dict.fromkeys(("ai.generateobject.dogenerate", "ai.streamobject.dostream"), "llm"),
    **dict.fromkeys(("tool", "execute_tool", "ai.toolcall"), "tool"),
    **dict.fromkeys(("retriever", "retrieval", "reranker"), "retrieval"),
    **dict.fromkeys(("agent", "invoke_agent"), "agent"),
    **dict.fromkeys(("embedding", "embeddings", "ai.embed.doembed", "ai.embedmany.doembed"), "embedding"),
    "evaluator": "evaluator",
}

FAILED = "The span ended with an error."

WHOLE_TRACE = ""
"""The id of a span that holds what a log says of the trace itself. It stands above the roots."""


class Said(msgspec.Struct, array_like=True):
    """A message that was logged apart from its span."""

    at: int
    position: int
    is_reply: bool
    message: Any


class Span(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """Lakes store spans as arrays, so a new field goes last. Times are microseconds since 1970."""

    id: str
    parent: str | None = None
    name: str | None = None
    start: int | None = None
    end: int | None = None
    error: str | None = None
    app: str | None = None
    """Names the run's agent where no span has an `agent`."""
    version: str | None = None
    metadata: dict[str, Any] | None = None
    kind: Kind | None = None
    """None for a span that has nothing to do with a model or an agent."""
    input: Any = None
    output: Any = None
    agent: str | None = None
    session: str | None = None
    call_id: str | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    system: Any = None
    first_token: int | None = None
    marks: list[Mark] | None = None
    said: list[Said] | None = None

    def fill(self, other: "Span", fields: Iterable[str]) -> None:
        for field in fields:
            if getattr(self, field) is None:
                setattr(self, field, getattr(other, field))


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(list[Span]).decode


class Traces:
    """Gathers the spans of one record by trace. A span that cannot be read costs the others nothing."""

    def __init__(self) -> None:
        self._spans: dict[str, list[Span]] = {}
        self._faults: list[BadRecordError] = []

    def add(self, trace_id: str | None, span: Span) -> None:
        if not trace_id:
            raise BadRecordError("A span has no trace id.")
        self._spans.setdefault(trace_id, []).append(span)

    def reject(self, fault: BadRecordError) -> None:
        self._faults.append(fault)

    def fragments(self) -> Iterator[Fragment]:
        for trace_id, spans in self._spans.items():
            payload = _encode(spans)
            yield Fragment(trace_id, xxhash.xxh3_64_hexdigest(payload), payload)
        if self._faults:
            more = f" The record has {len(self._faults)} such spans." if len(self._faults) > 1 else ""
            raise BadRecordError(f"{self._faults[0]}{more}")


def stored_spans(payloads: Sequence[bytes]) -> list[Span]:
    return [span for payload in payloads for span in _decode(payload)]


def merged(spans: list[Span]) -> dict[str, Span]:
    """Give each span once, by id, with what its start, its end, its repeats and its log records say."""
    by_id = {span.id: span for span in spans}
    if len(by_id) < len(spans):
        by_id = {}
        # The latest and then the fullest account wins, whatever order they came in.
        for span in sorted(spans, key=_authority, reverse=True):
            if (kept := by_id.setdefault(span.id, span)) is not span:
                kept.marks = [*(kept.marks or ()), *(span.marks or ())]
                kept.said = [*(kept.said or ()), *(span.said or ())]
                kept.metadata = (span.metadata or {}) | (kept.metadata or {})
                kept.fill(span, Span.__struct_fields__)
    for span in by_id.values():
        if span.said:
            _add_said(span, span.said)
    return by_id


def _authority(span: Span) -> tuple[int, int, bytes]:
    encoded = _encode(span)
    return span.end or 0, len(encoded), encoded


def _add_said(span: Span, said: list[Said]) -> None:
    once = {(each.at, as_text(each.message)): each for each in said}
    ordered = sorted(once.values(), key=lambda each: (each.at, each.position))
    span.input = span.input or [each.message for each in ordered if not each.is_reply] or None
    span.output = span.output or [each.message for each in ordered if each.is_reply] or None
