import re
from functools import cache
from typing import Literal

from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.grading.graders.reading.expectations import expected_texts
from pipelines.grading.graders.reading.figures import with_decimal_points
from pipelines.grading.graders.reading.turns import earlier_replies
from pipelines.grading.graders.reading.values import leaves, plain
from pipelines.run import Run, as_text

_NUMBER_GOES_ON = re.compile(r"\.?\d")


class Matching(Options):
    match: Literal["all", "best"] = "all"


def string_content(run: Run, options: Matching) -> Finding:
    """Give one point for each required string in the answer or, for `best`, one for any of them."""
    if not (strings := expected_texts(run, "strings")):
        return NotApplicable("The run names no required strings.")
    # Inside encoded JSON a quote or a line break is escaped, so the values are searched as well.
    parts = [run.output] if isinstance(run.output, str) else [run.output, *(v for _, v in leaves(run.output))]
    answer = _readings(" ".join(map(as_text, parts)))
    earlier = cache(lambda: _readings(" ".join(earlier_replies(run))))
    criteria = [
        Criterion.passed(string, "Appears in the answer.")
        if _is_among(string, answer) or (not plain(string) and string in as_text(run.output))
        else Criterion.passed(string, "Appears in an earlier reply.")
        if _is_among(string, earlier())
        else Criterion.failed(string, "Missing from the answer.")
        for string in strings
    ]
    if options.match == "all":
        return criteria
    best = max(criteria, key=lambda criterion: criterion.points or 0)
    return [item if item is best else Criterion.info(item.name, item.reasoning) for item in criteria]


def _readings(text: str) -> set[str]:
    return set(map(plain, {text, with_decimal_points(text)}))


def _is_among(string: str, readings: set[str]) -> bool:
    return any(_appears(spelling, answer) for spelling in _readings(string) for answer in readings)


def _appears(string: str, answer: str) -> bool:
    """`refund` is in `refunded`, but `valid` is not in `invalid`, nor `40` in `140` or `40.5`."""
    start = answer.find(string) if string else -1
    while start >= 0:
        before = answer[max(0, start - 2) : start]
        if string[0].isdigit():
            is_inside = before[-1:].isdigit() or (before[-1:] == "." and before[0].isdigit())
        else:
            is_inside = all(letter.isascii() and letter.isalpha() for letter in (before[-1:], string[0]))
        if not (is_inside or (string[-1].isdigit() and _NUMBER_GOES_ON.match(answer, start + len(string)))):
            return True
        start = answer.find(string, start + 1)
    return False


GRADER = CodeGrader(
    name="string_content",
    group="Answer",
    measures="The required strings appear in the answer, whatever their case, spacing or number format.",
    needs="expected.strings",
    expects=("strings",),
    options=Matching,
    grade=string_content,
)
