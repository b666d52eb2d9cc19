"""Turns a transcript into a run: the first request, the last answer, and the rest as steps."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from pipelines.ingest.formats import BadRecordError
from pipelines.ingest.reading.messages import Call, Message, Result, read_message
from pipelines.ingest.reading.times import milliseconds_between
from pipelines.run import Run, Step


class OpenCalls:
    """The tool steps that still wait for a result."""

    def __init__(self) -> None:
        self._by_id: dict[str | None, list[Step]] = {}
        self._latest: list[Step] = []
        self._answered: set[int] = set()

    def open(self, calls: Sequence[Call], at: datetime | None = None) -> list[Step]:
        steps = [Step("tool", call.name, call.args, started_at=at) for call in calls]
        self._latest = steps[::-1]
        for call, step in zip(reversed(calls), self._latest, strict=True):
            self._by_id.setdefault(call.id, []).append(step)
        return steps

    def close(self, result: Result, at: datetime | None = None) -> Step | None:
        """Put a result on its call: the nearest one with its id, since ids repeat, else the next in order."""
        waiting = self._by_id.get(result.call_id) if result.call_id else None
        if waiting is None and (not result.call_id or None in self._by_id):
            waiting = self._latest
        while waiting:
            step = waiting.pop()
            if id(step) not in self._answered:
                self._answered.add(id(step))
                step.output, step.error = result.output, result.error
                step.duration_ms = milliseconds_between(step.started_at, at)
                return step
        return None


class Conversation:
    def __init__(self, request: str | None = None) -> None:
        """`request` is the run's input, where the log states it apart from the messages."""
        self.steps: list[Step] = []
        self._calls = OpenCalls()
        self._request = request
        self._has_request_shown = False
        self._answer: Step | None = None

    def extend(self, raw_messages: Iterable[Any], default_role: str = "user") -> None:
        for raw in raw_messages:
            self.add(read_message(raw, default_role))

    def add(self, message: Message, at: datetime | None = None, *, is_aside: bool = False) -> Step | None:
        """Add a message, and give its `llm` step if it has one. An aside is neither request nor answer."""
        said = None
        if message.reasoning:
            self.steps.append(Step("other", "reasoning", output=message.reasoning, started_at=at))
        if message.role == "assistant" and message.text.strip():
            said = Step("llm", "sub-agent" if is_aside else "assistant", output=message.text, started_at=at)
            self.steps.append(said)
            self._answer = self._answer if is_aside else said
        if message.calls:
            self.steps += self._calls.open(message.calls, at)
        for result in message.results:
            if self._calls.close(result, at) is None:
                # The log lacks the call, so this is not counted as one.
                name = result.name or "tool result"
                self.steps.append(
                    Step("other", name, output=result.output, error=result.error, started_at=at)
                )
        if message.role != "assistant" and message.text:
            is_open = message.role == "user" and not self._has_request_shown and not is_aside
            if is_open and self._request in (None, message.text):
                self._request, self._has_request_shown = message.text, True
            else:
                self.steps.append(Step("other", message.role, message.text, started_at=at))
        return said

    def forget_answer(self) -> None:
        """Mark all so far as the history of a request, so that no earlier reply passes for its answer."""
        self._answer = None

    def to_run(self, **fields: Any) -> Run:
        # An answer that something follows stays among the steps too, or they would read out of order.
        is_closing = bool(self.steps) and self.steps[-1] is self._answer
        run = Run(input=self._request, steps=self.steps[:-1] if is_closing else self.steps, **fields)
        if run.output is None and self._answer is not None:
            run.output = self._answer.output
        if run.input is None and not self.steps and not any(fields.values()):
            raise BadRecordError("The conversation has no message with any content.")
        return run
