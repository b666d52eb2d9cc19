from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.grading.graders.reading.derivations import ToolNumbers, derive, explain
from pipelines.grading.graders.reading.figures import figures_in, numbers_in
from pipelines.grading.graders.reading.turns import calls_of, told_to
from pipelines.run import Run, as_text

MOST_FIGURES = 200


def numeric_invariant(run: Run, _: Options) -> Finding:
    """Give one point for each figure in the answer that the tools returned, or that follows from theirs."""
    if not (calls := calls_of(run)):
        return NotApplicable("No tool was called.")
    distinct = list({figure[1:]: figure for figure in figures_in(as_text(run.output))}.values())
    if not (figures := distinct[:MOST_FIGURES]):
        return NotApplicable("The answer states no figure.")
    numbers = ToolNumbers(calls)
    found = {figure: match for figure in figures if (match := explain(figure, numbers))}
    given: set[float] = set()
    if len(found) < len(figures):
        sent = [as_text(call.input) for call in calls if not call.error]
        given = {number for text in told_to(run) + sent for number in numbers_in(text)}
    for figure in figures:
        if figure not in found:
            shown = [
                (found[other][0] if other in found else other.value) / (100 if other.is_percent else 1)
                for other in figures
                if other != figure and (other in found or other.value in given)
            ]
            if figure.value not in given and (match := derive(figure, numbers, shown)):
                found[figure] = match
    if not found and all(figure.value in given for figure in figures):
        return NotApplicable("The answer's figures only repeat the request or the instructions.")
    criteria = [
        Criterion.passed(figure.text, found[figure][1], [figure.text])
        if figure in found
        else Criterion.info(figure.text, "Repeats the request or the instructions.", [figure.text])
        if figure.value in given
        else Criterion.failed(figure.text, "No tool returned it, and it does not follow.", [figure.text])
        for figure in figures
    ]
    if len(distinct) > MOST_FIGURES:
        criteria.append(Criterion.info("later figures", f"Only the first {MOST_FIGURES} were checked."))
    return criteria


GRADER = CodeGrader(
    name="numeric_invariant",
    group="Data",
    measures="The answer's figures agree with the tools', as they are, rounded or derived.",
    needs="A tool call, and a figure in the answer.",
    grade=numeric_invariant,
)
