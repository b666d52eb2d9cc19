"""Builds small runs, and scores them with a built-in grader that needs no model."""

from datetime import UTC, datetime

from pipelines.grading.findings import Measurement, NotApplicable
from pipelines.grading.graders import all_graders
from pipelines.run import Run, Step

WEDNESDAY = datetime(2026, 12, 16, 15, 0, tzinfo=UTC)


def call(name="lookup", args=None, result=None, error=None):
    return Step("tool", name, args, result, error)


def user(text):
    return Step("other", "user", text)


def said(text):
    return Step("llm", "assistant", output=text)


def run_of(output="Done.", *steps, input="Help me.", **expected):
    return Run(
        agent="desk", started_at=WEDNESDAY, input=input, output=output, steps=list(steps), expected=expected
    )


def finding(name, run, **options):
    grader = all_graders()[name]
    return grader.grade(run, grader.options(**options))


def score_of(found):
    """Give None where the grader does not apply."""
    criteria = (
        []
        if isinstance(found, NotApplicable)
        else found.criteria
        if isinstance(found, Measurement)
        else found
    )
    counted = [criterion for criterion in criteria if criterion.points is not None]
    assert all(criterion.reasoning for criterion in criteria)
    return sum(c.points for c in counted) / sum(c.max_points for c in counted) if counted else None


def score(name, run, **options):
    return score_of(finding(name, run, **options))
