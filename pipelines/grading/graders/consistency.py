import re
from collections.abc import Callable, Sequence, Set
from statistics import fmean

from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import IterationGrader, Options
from pipelines.grading.graders.reading.figures import figures_in
from pipelines.grading.graders.reading.turns import calls_of
from pipelines.grading.graders.reading.values import plain
from pipelines.run import Run, as_text

# Chinese and Japanese put no spaces between words, so there each character counts as one.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_ASPECTS: dict[str, Callable[[Run], Set[object]]] = {
    "words": lambda run: set(_WORD.findall(plain(as_text(run.output)))),
    "figures": lambda run: {figure.value for figure in figures_in(as_text(run.output))},
    "tools": lambda run: {call.name for call in calls_of(run)},
}


def consistency(run: Run, others: Sequence[Run], _: Options) -> Finding:
    """Score how far the answer's words, figures and tools overlap with each other iteration's."""
    if not others:
        return NotApplicable("The request was answered only once.")
    criteria = []
    for aspect, read in _ASPECTS.items():
        own, theirs = read(run), [read(other) for other in others]
        if own or any(theirs):
            overlap = fmean(len(own & other) / len(own | other) if own | other else 1 for other in theirs)
            reasoning = f"{theirs.count(own)} of {len(others)} other iterations have the same {aspect}."
            criteria.append(Criterion(f"same {aspect}", overlap, 1, reasoning))
    return criteria or NotApplicable("No iteration gave an answer.")


GRADER = IterationGrader(
    name="consistency",
    group="Report only",
    measures="Iterations of one test agree in their words, figures and tools.",
    needs="Another answer by the same agent to the same request.",
    grade=consistency,
)
