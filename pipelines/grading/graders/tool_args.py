import re
from collections import defaultdict
from typing import Any

from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.grading.graders.reading.arithmetic import is_the_same_sum
from pipelines.grading.graders.reading.expectations import expected_calls
from pipelines.grading.graders.reading.periods import means_the_same_period
from pipelines.grading.graders.reading.turns import calls_of
from pipelines.grading.graders.reading.values import brief, canonical, parsed, satisfies
from pipelines.run import Run, Step

# Nobody words a summary the same way twice, so sentences need only be sent.
_PROSE = re.compile(r"(?:\S+ ){9,}\S*[.!?]")
# Only by its name is a sum told from a date or a telephone number.
_SUMS = ("expression", "expr", "formula")


class Comparing(Options):
    ignore: tuple[str, ...] = ()
    """Arguments to leave out, such as a request id."""


def tool_args(run: Run, options: Comparing) -> Finding:
    """Pair each expected call with its closest real one, and give a point for each argument that agrees."""
    wanted = [(call["name"], _arguments(call.get("args"), options)) for call in expected_calls(run)]
    if not (wanted := [(name, args) for name, args in wanted if args]):
        return NotApplicable("The run names no expected arguments.")
    made: dict[str | None, list[Step]] = defaultdict(list)
    for call in calls_of(run):
        made[call.name].append(call)
    if not any(name in made for name, _ in wanted):
        return NotApplicable("No expected tool was called.")

    sent = {
        name: [_arguments(call.input, options) for call in made[name]]
        for name in dict(wanted)
        if name in made
    }
    pairings = sorted(
        (len(wrong := _wrong(run, args, actual)), bool(made[name][place].error), number, place, wrong)
        for number, (name, args) in enumerate(wanted)
        for place, actual in enumerate(sent.get(name, ()))
    )
    closest: dict[int, tuple[int, list[str]]] = {}
    taken = set()
    for _count, _has_failed, number, place, wrong in pairings:
        if number not in closest and (wanted[number][0], place) not in taken:
            closest[number] = place, wrong
            taken.add((wanted[number][0], place))

    criteria = []
    for number, (name, args) in enumerate(wanted):
        label = name if sum(other == name for other, _ in wanted) == 1 else f"{name} #{number + 1}"
        if name not in made:
            criteria.append(Criterion.info(label, "Never called, which is for tool_selection to score."))
        elif number not in closest:
            criteria.append(Criterion(label, 0, len(args), f"No further call had {brief(args)}."))
        else:
            place, wrong = closest[number]
            reasons = [_difference(key, args[key], sent[name][place]) for key in wrong]
            reasoning = " ".join(reasons) or "Every expected argument agrees."
            criteria.append(Criterion(label, len(args) - len(wrong), len(args), reasoning))
    return criteria


def _arguments(value: Any, options: Comparing) -> dict[str, Any]:
    value = parsed(value)
    named = value if isinstance(value, dict) else {} if value is None else {"input": value}
    return {key: inner for key, inner in named.items() if key not in options.ignore}


def _wrong(run: Run, wanted: dict[str, Any], actual: dict[str, Any]) -> list[str]:
    return [
        key
        for key, value in wanted.items()
        if not (
            _agrees(actual.get(key), value)
            or means_the_same_period(key, wanted, actual, run)
            or (key in _SUMS and is_the_same_sum(actual.get(key), value))
        )
    ]


def _agrees(actual: Any, wanted: Any) -> bool:
    if isinstance(wanted, str) and _PROSE.fullmatch(wanted):
        return bool(actual)
    return (type(actual) is str and actual == wanted) or satisfies(canonical(actual), canonical(wanted))


def _difference(key: str, wanted: Any, actual: dict[str, Any]) -> str:
    sent = f"was {brief(actual[key])}" if actual.get(key) is not None else "was not sent"
    return f"{key} {sent}; expected {brief(wanted)}."


GRADER = CodeGrader(
    name="tool_args",
    group="Decisions",
    measures="The expected calls had the expected arguments, whatever their order, type or spelling.",
    needs="expected.tool_calls, and a call to one of those tools.",
    expects=("tool_calls",),
    reads_steps=True,
    options=Comparing,
    grade=tool_args,
)
