import re

from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.grading.graders.reading.expectations import expected_texts
from pipelines.grading.graders.reading.turns import calls_of
from pipelines.grading.graders.reading.values import names
from pipelines.run import Run

_SEARCH_TOOL = re.compile("search|retriev", re.IGNORECASE)


def retrieval(run: Run, _: Options) -> Finding:
    """Give one point for each named source among the search results. Citing one is not finding it."""
    if not (sources := expected_texts(run, "sources")):
        return NotApplicable("The run names no expected sources.")
    results = [c.output for c in calls_of(run) if c.kind == "retrieval" or _SEARCH_TOOL.search(c.name or "")]
    if not results:
        return NotApplicable("No search was made.")
    return [
        Criterion.passed(source, "Among the search results.")
        if any(names(result, source) for result in results)
        else Criterion.failed(source, "No search returned it.")
        for source in sources
    ]


GRADER = CodeGrader(
    name="retrieval",
    group="Decisions",
    measures="Search found the named sources.",
    needs='expected.sources, and a retrieval step or a tool with "search" or "retriev" in its name.',
    expects=("sources",),
    reads_steps=True,
    grade=retrieval,
)
