"""Builds the run of a trace, whichever tool recorded it."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from pipelines.ingest.formats import Reading
from pipelines.ingest.reading.marks import add_marks
from pipelines.ingest.reading.messages import Message, read_message
from pipelines.ingest.reading.metadata import add_metadata
from pipelines.ingest.reading.span_content import read_answer, read_request, unwrapped
from pipelines.ingest.reading.span_steps import SpanSteps
from pipelines.ingest.reading.span_tree import SpanTree
from pipelines.ingest.reading.spans import Span, merged, stored_spans
from pipelines.ingest.reading.times import from_micros
from pipelines.ingest.reading.values import first, label, parsed
from pipelines.run import Run, Step

_UNNAMED = "Agent workflow"  # What OpenAI's Agents SDK calls every trace.
_FRAMEWORK_NOISE = re.compile(r"ls_|lc_|langgraph_|checkpoint_|LANGSMITH_|LANGCHAIN_|usage_metadata$")


def assembler(tool: str) -> Callable[[str, Sequence[bytes]], Reading | None]:
    """Give a format's `assemble`. `tool` names the judge of the scores that came with the trace."""
    return lambda trace_id, payloads: read_trace(trace_id, stored_spans(payloads), tool)


def read_trace(trace_id: str, spans: list[Span], tool: str) -> Reading | None:
    """Give None for a trace in which nothing concerns a model or an agent."""
    if not any(span.kind for span in spans):
        return None
    tree = SpanTree(merged(spans))
    concerned = [span for span in tree.spans if span.kind]
    if not concerned:
        return None
    root, outermost = tree.spans[0], concerned[0]
    calls = [span for span in tree.calls if span.id not in tree.asides] or tree.calls
    run = Run(
        run_id=trace_id,
        input_tokens=tree.total("input_tokens"),
        output_tokens=tree.total("output_tokens"),
        cost_usd=tree.total("cost_usd"),
    )
    _name(run, tree, [outermost, root, *concerned])
    for span in (root, outermost) if outermost is not root else (root,):
        if span.metadata:
            _add_metadata(run, span.metadata)
    opening = min((span for span in calls if span.input is not None), key=_start, default=None)
    _add_request(run, _around(tree, opening) if opening else _outer(tree, concerned), opening)
    steps = SpanSteps(tree, run, opening)
    run.steps += steps.steps
    ended = [span for span in reversed(calls) if span.output is not None or span.error]
    closing = max(ended, key=_end, default=None)
    _add_ending(run, _around(tree, closing) if closing else _outer(tree, concerned), closing, steps)
    run.model = (closing and closing.model) or next((s.model for s in (*calls, *concerned) if s.model), None)

    start = root.start or min((span.start for span in tree.spans if span.start), default=None)
    latest = max(map(_end, tree.spans)) or None
    run.started_at = from_micros(start)
    if start and latest and latest > start:
        run.duration_ms = (latest - start) / 1000
    if start and closing and closing.first_token and closing.first_token >= start:
        run.ttft_ms = (closing.first_token - start) / 1000
    reading = Reading(run, open_since=None if tree.has_ended else from_micros(latest))
    for span in tree.evaluators:
        run.outcome[span.name or "evaluator"] = unwrapped(span.output)
    if marks := [mark for span in tree.by_id.values() if span.marks for mark in span.marks]:
        add_marks(reading, marks, tool)
    return reading


def _start(span: Span) -> int:
    return span.start or 0


def _end(span: Span) -> int:
    return span.end or span.start or 0


def _name(run: Run, tree: SpanTree, spans: list[Span]) -> None:
    agent = app = None
    for span in spans:
        if agent is None and span.agent != _UNNAMED and span.id not in tree.asides:
            agent = span.agent
        app = app or span.app
        run.version = run.version or span.version
        run.session_id = run.session_id or span.session
    run.agent = agent or app or ""


def _add_metadata(run: Run, metadata: dict[str, Any]) -> None:
    run.session_id = run.session_id or label(first(metadata, "session_id", "thread_id", "conversation_id"))
    add_metadata(run, {key: value for key, value in metadata.items() if not _FRAMEWORK_NOISE.match(key)})


def _around(tree: SpanTree, call: Span) -> list[Span]:
    """Give the spans that hold a call of a model, outermost first. A root that came alone leads them."""
    spans = list(tree.above(call))[::-1]
    root = tree.spans[0]
    return spans if root is call or (spans and spans[0] is root) or root.kind == "llm" else [root, *spans]


def _outer(tree: SpanTree, concerned: list[Span]) -> list[Span]:
    """With no call of a model to go by, give the spans that can stand for the whole run."""
    root = tree.spans[0]
    inner = [span for span in concerned if span.id not in tree.asides and span is not root]
    return [root, *(span for span in inner if span.kind in ("agent", "other"))]


def _add_request(run: Run, spans: list[Span], opening: Span | None) -> None:
    others: list[Message] = []
    for span in spans:
        if span.input is not None:
            run.input, others, fields = read_request(span.input)
            if run.input is not None:
                _add_metadata(run, fields)
                break
    system = opening.system if opening else spans[0].system
    if opening:
        opening.input, others, _ = read_request(opening.input)
        run.input = opening.input if run.input is None else run.input
    if system:
        others.insert(0, read_message({"role": "system", "content": parsed(system)}))
    if instructions := dict.fromkeys(each.text for each in others if each.role == "system" and each.text):
        run.steps.append(Step("other", "system", "\n\n".join(instructions)))
    # Earlier turns were runs of their own, so their tool calls are not counted again here.
    if opening and (history := [_as_history(each) for each in others if each.role != "system"]):
        run.steps.append(Step("other", "history", history))


def _as_history(message: Message) -> dict[str, Any]:
    parts = {
        "content": message.text,
        "tool_calls": [{"name": call.name, "args": call.args} for call in message.calls],
        "results": [result.output for result in message.results],
    }
    return {"role": message.role} | {key: value for key, value in parts.items() if value}


def _add_ending(run: Run, spans: list[Span], closing: Span | None, steps: SpanSteps) -> None:
    for span in spans:
        # A failure inside a span that went on to answer was recovered from.
        run.error = run.error or span.error
        if span.output is not None and (answer := read_answer(span.output)) is not None:
            run.output = answer
            break
    else:
        if closing:
            run.output = steps.replies[closing.id] or None
            run.error = run.error or closing.error
    if run.error:
        run.status = "failed"
