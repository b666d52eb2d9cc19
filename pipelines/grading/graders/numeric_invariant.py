from functools import cached_property

from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.grading.graders.reading.derivations import ToolNumbers, derive, explain
from pipelines.grading.graders.reading.figures import (
    Figure,
    counts_in_words,
    figures_in,
    numbers_in,
    with_decimal_points,
)
from pipelines.grading.graders.reading.turns import calls_of, earlier_replies, told_to
from pipelines.run import Run, as_text

MOST_FIGURES = 200
_MOST_REPLIES = 10


def numeric_invariant(run: Run, _: Options) -> Finding:
    """Give one point for each figure in the answer that the tools returned, or that follows from theirs."""
    if not calls_of(run):
        return NotApplicable("No tool was called.")
    answer = as_text(run.output)
    if not any(readings := _readings(answer)):
        return NotApplicable("The answer states no figure.")
    sources = _Sources(run)
    # "40,50" may be one figure or two, so the answer is read in the way that leaves fewest unexplained.
    criteria = min(
        (_checked(answer, figures, sources) for figures in readings),
        key=lambda criteria: sum(criterion.points == 0 for criterion in criteria),
    )
    if not criteria:
        return NotApplicable("The answer states no figure.")
    if all(criterion.points is None for criterion in criteria):
        return NotApplicable("The answer's figures only repeat the request or the instructions.")
    return criteria


def _checked(answer: str, figures: list[Figure], sources: "_Sources") -> list[Criterion]:
    reasons = sources.account_for(answer, figures[:MOST_FIGURES])
    criteria = []
    for figure in figures[:MOST_FIGURES]:
        if reason := reasons.get(figure) or (figure.value not in sources.given and sources.earlier(figure)):
            criteria.append(Criterion.passed(figure.text, reason, [figure.text]))
        elif figure.value in sources.given:
            criteria.append(Criterion.info(figure.text, "Repeats what the agent was told.", [figure.text]))
        else:
            reason = "No tool returned it, and it does not follow."
            criteria.append(Criterion.failed(figure.text, reason, [figure.text]))
    if len(figures) > MOST_FIGURES:
        criteria.append(Criterion.info("later figures", f"Only the first {MOST_FIGURES} were checked."))
    return criteria


def _readings(text: str) -> list[list[Figure]]:
    """Give the distinct figures as read with decimal commas, if the text may have any, and with points."""
    return [
        list({figure[1:]: figure for figure in figures_in(text, has_decimal_commas=commas)}.values())
        for commas in ([False] if with_decimal_points(text) == text else [True, False])
    ]


class _Sources:
    """Where a run's figures can have come from."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._numbers = ToolNumbers(calls_of(run))

    @cached_property
    def given(self) -> set[float]:
        sent = [as_text(call.input) for call in calls_of(self._run) if not call.error]
        return {number for text in told_to(self._run) + sent for number in numbers_in(text)}

    def account_for(self, reply: str, figures: list[Figure]) -> dict[Figure, str]:
        found = {figure: match for figure in figures if (match := explain(figure, self._numbers))}
        for figure in figures:
            if figure not in found and figure.value not in self.given:
                shown = [
                    (found[other][0] if other in found else other.value) / (100 if other.is_percent else 1)
                    for other in figures
                    if other != figure and (other in found or other.value in self.given)
                ]
                if match := derive(figure, self._numbers, shown, counts_in_words(reply)):
                    found[figure] = match
        return {figure: reason for figure, (_, reason) in found.items()}

    def earlier(self, figure: Figure) -> str | None:
        """An answer may repeat a figure that was worked out, with its parts, earlier in the conversation."""
        return self._worked_out_earlier.get((figure.value, figure.is_percent))

    @cached_property
    def _worked_out_earlier(self) -> dict[tuple[float, bool], str]:
        return {
            (figure.value, figure.is_percent): f"Repeats an earlier reply. {reason}"
            for reply in earlier_replies(self._run)[-_MOST_REPLIES:]
            for figures in _readings(reply)
            for figure, reason in self.account_for(reply, figures[:MOST_FIGURES]).items()
        }


GRADER = CodeGrader(
    name="numeric_invariant",
    group="Data",
    measures="The answer's figures agree with the tools', as they are, rounded or derived.",
    needs="A tool call, and a figure in the answer.",
    reads_steps=True,
    grade=numeric_invariant,
)
