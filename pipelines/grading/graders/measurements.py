"""Graders that report a value in its own unit, and score it only against a limit that the user set."""

from collections.abc import Callable
from dataclasses import replace

from pydantic import Field

from pipelines.grading.findings import Criterion, Finding, Measurement, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.run import Run


class Limit(Options):
    limit: float | None = Field(None, ge=0, allow_inf_nan=False)


def _measuring(
    name: str, unit: str, read: Callable[[Run], float | None], measures: str, needs: str
) -> CodeGrader:
    def grade(run: Run, options: Limit) -> Finding:
        if (value := read(run)) is None:
            return NotApplicable(f"The run does not record this. It needs: {needs}")
        if options.limit is None:
            return Measurement(value, unit)
        reasoning = f"{value:,.0f} {unit}, against a limit of {options.limit:,.12g}."
        return Measurement(
            value, unit, [Criterion("within the limit", int(value <= options.limit), 1, reasoning)]
        )

    return CodeGrader(
        name=name, group="Report only", measures=measures, needs=needs, options=Limit, grade=grade
    )


def _steps(run: Run) -> int | None:
    return sum(step.kind != "other" for step in run.steps) or None


def _tokens(run: Run) -> int | None:
    """A run's own count already includes its steps'."""
    counts = [run.input_tokens, run.output_tokens]
    if counts == [None, None]:
        counts = [
            n for step in run.steps if step.kind == "llm" for n in (step.input_tokens, step.output_tokens)
        ]
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


STEP_COUNT = replace(
    _measuring("step_count", "steps", _steps, "How many steps the agent took.", "Steps."), reads_steps=True
)
DURATION = _measuring("duration", "ms", lambda run: run.duration_ms, "How long the run took.", "duration_ms")
TOKEN_USAGE = _measuring(
    "token_usage",
    "tokens",
    _tokens,
    "Input and output tokens together.",
    "Token counts, of the run or its steps.",
)
TTFT = _measuring(
    "ttft", "ms", lambda run: run.ttft_ms, "Time to the first token.", "ttft_ms, from a streamed answer."
)
