"""Built-in graders. Each is found by itself in a module here. Its name is also its rubric."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict

from pipelines.grading.findings import Finding, NotApplicable
from pipelines.run import Run
from warehouse.discovery import instances_in

Group = Literal["Answer", "Decisions", "Conduct", "Data", "Report only"]


class Options(BaseModel):
    """A judge's `options`. A grader that takes some subclasses this."""

    model_config = ConfigDict(extra="forbid", frozen=True)


@dataclass(frozen=True, kw_only=True)
class Grader:
    name: str
    group: Group
    measures: str
    """One line, shown as the verdict's method."""
    needs: str
    """What a run must carry, or else the grader does not apply."""
    expects: tuple[str, ...] = ()
    """Keys of `expected`. If there are any, it applies only to a run that has one of them."""
    reads_steps: bool = False
    options: type[Options] = Options
    revision: int = 1
    """Part of the judge's version: raise it when a release scores differently."""

    @property
    def is_report_only(self) -> bool:
        return self.group == "Report only"


@dataclass(frozen=True, kw_only=True)
class CodeGrader(Grader):
    """Needs no model: a function of the run and the options."""

    grade: Callable[[Run, Any], Finding]


@dataclass(frozen=True, kw_only=True)
class IterationGrader(Grader):
    """Needs no model, and compares a run with the other iterations of the same test."""

    grade: Callable[[Run, Sequence[Run], Any], Finding]


@dataclass(frozen=True)
class Question:
    """One criterion that a model is asked to give points for."""

    name: str
    description: str
    max_points: float


@dataclass(frozen=True, kw_only=True)
class ModelGrader(Grader):
    """A ready-made rubric for an LLM judge."""

    instructions: str
    criteria: Sequence[Question]
    skip: Callable[[Run], NotApplicable | None]
    """Says when the grader does not apply, so that no call is paid for."""


@cache
def all_graders() -> dict[str, Grader]:
    found = sorted(instances_in(__name__, Grader), key=lambda each: get_args(Group).index(each.group))
    return {grader.name: grader for grader in found}
