"""Turns a tree of spans into steps, with each tool call once."""

from collections import deque
from typing import Any

from pipelines.ingest.reading.conversation import OpenCalls
from pipelines.ingest.reading.messages import Result, first_line
from pipelines.ingest.reading.span_content import (
    newest_messages,
    read_answer,
    read_reply,
    read_request,
    read_tool_output,
    unwrapped,
)
from pipelines.ingest.reading.span_tree import SpanTree
from pipelines.ingest.reading.spans import FAILED, Span
from pipelines.ingest.reading.times import from_micros
from pipelines.ingest.reading.values import parsed
from pipelines.run import Run, Step, StepKind


class SpanSteps:
    """A tool call may show in the reply that asked for it, in its own span, and in the next request."""

    def __init__(self, tree: SpanTree, run: Run, opening: Span | None) -> None:
        """`opening` is the first call of a model, whose request the run has already taken in."""
        self.steps: list[Step] = []
        self.replies: dict[str, str] = {}
        """What each call of a model said, by span id."""
        self._open = OpenCalls()
        self._asked: dict[int, Step] = {}
        self._by_id: dict[str | None, Step] = {}
        self._by_name: dict[str | None, deque[Step]] = {}
        self._ran: list[tuple[Step, Span]] = []
        self._latest_ids: list[str | None] = []
        self._has_unasked = False
        self._prompt = run.input
        has_tool_spans = any(span.kind == "tool" for span in tree.spans)
        calls = {span.id for span in tree.calls}
        for span in sorted(tree.spans, key=lambda span: span.start or 0):
            kind = span.kind
            if span.id in calls:
                self._add_call(span, is_opening=span is opening)
            elif kind == "tool":
                around = tree.by_id.get(span.parent) if span.parent else None
                if around and around.kind == "tool" and around.name == span.name:
                    around.fill(span, ("input", "output", "error"))  # Two libraries recorded one call.
                else:
                    self._add_tool(span)
            elif kind == "retrieval":
                self.steps.append(_step("retrieval", span, unwrapped(span.input), unwrapped(span.output)))
            elif not span.parent or kind not in ("agent", "other"):
                continue
            elif kind == "agent":
                if (span.agent or span.name) != run.agent:
                    self._add_inner("agent", span)
            elif not has_tool_spans and self._by_name.get(span.name):
                self._add_tool(span)
            elif span.id not in tree.children and (span.output is not None or span.error):
                self._add_inner("other", span)
        self._settle_tools()

    def _add_call(self, span: Span, *, is_opening: bool) -> None:
        prompt = span.input if is_opening else None
        if span.input is not None and not is_opening:
            newest = newest_messages(span.input)
            self._close([result for message in newest for result in message.results])
            for message in newest:
                if message.role == "user" and message.text:
                    prompt = message.text
        reply = read_reply(span.output)
        step = _step("llm", span, None if prompt == self._prompt else prompt, reply.text or None)
        step.model, step.cost_usd = span.model, span.cost_usd
        step.input_tokens, step.output_tokens = span.input_tokens, span.output_tokens
        if reply.reasoning:
            self.steps.append(Step("other", "reasoning", output=reply.reasoning, started_at=step.started_at))
        self.steps.append(step)
        self.replies[span.id] = reply.text
        if reply.calls:
            self._latest_ids = [call.id for call in reply.calls]
            for call, asked in zip(reply.calls, self._open.open(reply.calls), strict=True):
                self.steps.append(asked)
                self._asked[id(asked)] = self._by_id[call.id] = asked
                self._by_name.setdefault(call.name, deque()).append(asked)
            for result in reply.results:
                self._open.close(result)

    def _close(self, results: list[Result]) -> None:
        # Google's ADK makes ids from a part's place in its message, so a call's and its result's may differ.
        is_in_order = len(results) == len(self._latest_ids) and any(
            result.call_id not in self._by_id for result in results
        )
        for position, result in enumerate(results):
            result.call_id = self._latest_ids[position] if is_in_order else result.call_id
            self._open.close(result)

    def _add_tool(self, span: Span) -> None:
        step = self._asked.pop(id(self._by_id.get(span.call_id)), None) if span.call_id else None
        waiting = self._by_name.get(span.name)
        while step is None and waiting:
            step = self._asked.pop(id(waiting.popleft()), None)
        if step is None:
            self._has_unasked = True
            self.steps.append(step := Step("tool", span.name))
        self._ran.append((step, span))

    def _add_inner(self, kind: StepKind, span: Span) -> None:
        step = _step(kind, span, read_request(span.input)[0], read_answer(span.output))
        step.name = span.agent or span.name if kind == "agent" else span.name
        self.steps.append(step)

    def _settle_tools(self) -> None:
        for step, span in self._ran:
            step.started_at, step.duration_ms = from_micros(span.start), _duration(span)
            # The reply has the arguments as JSON, where a span may have a Python repr or a wrapper.
            args = parsed(span.input)
            if type(args) is dict and (args.keys() == {"input"} or "kwargs" in args or "input_str" in args):
                args = unwrapped(args) if step.input is None else None
            if step.input is None or type(args) is dict:
                step.input = args
            has_failed = False
            if span.output is not None:
                step.output, has_failed = read_tool_output(span.output)
            if span.error and span.error != FAILED:
                step.error = span.error
            elif span.error or has_failed:
                step.error = first_line(step.output)
        # Where tools have spans, a request with none never ran, or ran under another name.
        for step in self._asked.values() if self._ran else ():
            if self._has_unasked or (step.output is None and step.error is None):
                step.kind, step.name = "other", f"asked for {step.name}"


def _step(kind: StepKind, span: Span, given: Any, returned: Any) -> Step:
    return Step(kind, span.name, given, returned, span.error, from_micros(span.start), _duration(span))


def _duration(span: Span) -> float | None:
    return (span.end - span.start) / 1000 if span.start and span.end and span.end >= span.start else None
