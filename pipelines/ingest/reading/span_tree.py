"""Arranges a trace's spans as a tree, and tells real calls of a model from the spans around them."""

from collections import deque
from collections.abc import Iterator
from math import inf
from operator import attrgetter
from typing import Any

from pipelines.ingest.formats import BadRecordError
from pipelines.ingest.reading.spans import WHOLE_TRACE, Span

_PARALLEL_CALLS = 64
_OF_ONE_CALL = ("input", "output", "system", "model", "input_tokens", "output_tokens", "cost_usd")


class SpanTree:
    def __init__(self, by_id: dict[str, Span]) -> None:
        self.by_id = by_id
        self.spans: list[Span] = []
        """Parents before their children, and siblings in order of time. Without evaluators."""
        self.evaluators: list[Span] = []
        self.asides: set[str] = set()
        """The spans inside a tool, such as a sub-agent's, which hold neither request nor answer."""
        self.children: dict[str | None, list[Span]] = {}
        self.has_ended = False
        top = WHOLE_TRACE if WHOLE_TRACE in by_id else None
        for span in sorted(by_id.values(), key=_by_time):
            if span.parent is None and span.end:
                self.has_ended = True
            if span.parent not in by_id or span.parent == span.id:
                span.parent = None if span.id == top else top
            self.children.setdefault(span.parent, []).append(span)
        self.calls = _without_repeats(self._innermost(self._walk()))
        """The calls of a model, each once, however many libraries recorded it."""

    def _walk(self) -> list[tuple[Span, Span | None]]:
        """List the spans, and give each `llm` span with the one that it lies directly within, if any."""
        models: list[tuple[Span, Span | None]] = []
        waiting: list[tuple[Span, Span | None, bool]] = [
            (root, None, False) for root in reversed(self.children.get(None, ()))
        ]
        while waiting:
            span, around, is_aside = waiting.pop()
            kind = span.kind
            if kind == "evaluator":
                self.evaluators.append(span)
                continue
            self.spans.append(span)
            if is_aside:
                self.asides.add(span.id)
            if kind == "llm":
                models.append((span, around))
            if below := self.children.get(span.id):
                around = span if kind == "llm" else None if kind in ("tool", "agent") else around
                is_aside = is_aside or (kind == "tool" and bool(span.parent))
                waiting += [(child, around, is_aside) for child in reversed(below)]
        if len(self.spans) < len(self.by_id) and not self.evaluators:
            raise BadRecordError("Some of the trace's spans are their own ancestors.")
        return models

    @staticmethod
    def _innermost(models: list[tuple[Span, Span | None]]) -> list[Span]:
        inside: dict[str, list[Span]] = {}
        for span, around in models:
            if around:
                inside.setdefault(around.id, []).append(span)
        for span, around in models if inside else ():
            if around and len(inside[around.id]) == 1:
                span.fill(around, _OF_ONE_CALL)
        return [span for span, _ in models if span.id not in inside]

    def above(self, span: Span) -> Iterator[Span]:
        """Give a span's ancestors, nearest first."""
        while span.parent is not None:
            span = self.by_id[span.parent]
            yield span

    def total(self, field: str) -> Any:
        """Add up tokens or cost. A span that is no call counts only if nothing inside it has the figure."""
        figure = attrgetter(field)
        known = [span for span in self.spans if figure(span) is not None]
        if not known:
            return None
        calls = {span.id for span in self.calls}
        covered: set[str] = set()
        if any(span.id not in calls for span in known):
            for span in known:
                for ancestor in self.above(span):
                    if ancestor.id in covered:
                        break
                    covered.add(ancestor.id)
        return sum(figure(span) for span in known if span.id in calls or span.id not in covered)


def _without_repeats(calls: list[Span]) -> list[Span]:
    """Drop a second library's record of a call, where neither span is the other's parent."""
    if len({call.name for call in calls}) < 2:
        return calls
    by_tokens: dict[tuple[int, int | None], deque[Span]] = {}
    for call in sorted(calls, key=lambda call: (call.start or 0, -(call.end or 0))):
        if not call.input_tokens:
            continue
        alike = by_tokens.setdefault((call.input_tokens, call.output_tokens), deque(maxlen=_PARALLEL_CALLS))
        if outer := next((each for each in reversed(alike) if _is_same_call(each, call)), None):
            alike.remove(outer)
            outer.fill(call, _OF_ONE_CALL)
            call.kind = call.input_tokens = call.output_tokens = call.cost_usd = None
        else:
            alike.append(call)
    return [call for call in calls if call.kind]


def _is_same_call(outer: Span, inner: Span) -> bool:
    shorter, longer = sorted((outer.model or "", inner.model or ""), key=len)
    return outer.name != inner.name and shorter in longer and (outer.end or 0) >= (inner.end or inf)


def _by_time(span: Span) -> tuple[int, int, str]:
    return span.start or 0, span.end or 0, span.id
