from collections import Counter

import msgspec

from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.grading.graders.reading.turns import turns_of
from pipelines.grading.graders.reading.values import parsed
from pipelines.run import Run

_encode = msgspec.json.Encoder(order="sorted").encode


def trajectory(run: Run, _: Options) -> Finding:
    """Score the share of calls that told the agent something new.

    A call that gets another result is no repeat, nor is one in a later turn, nor one retry of a failure.
    """
    calls = Counter(
        (number, call.name, bool(call.error), _encode([parsed(call.input), call.output, call.error]))
        for number, turn in enumerate(turns_of(run))
        for call in turn.calls
    )
    if not calls:
        return NotApplicable("No tool was called.")
    repeats: Counter[str | None] = Counter()
    for (_turn, name, has_failed, _call), count in calls.items():
        repeats[name] += max(0, count - 1 - has_failed)
    wasted = ", ".join(f"{name} {count}×" for name, count in repeats.items() if count)
    reasoning = (
        f"Repeated with the same arguments and result: {wasted}." if wasted else "No call was repeated."
    )
    return [Criterion("no repeated calls", calls.total() - repeats.total(), calls.total(), reasoning)]


GRADER = CodeGrader(
    name="trajectory",
    group="Report only",
    measures="The share of tool calls that do not repeat an earlier one.",
    needs="A tool call.",
    reads_steps=True,
    grade=trajectory,
)
