"""What a judge says about one rubric of one run. Built-in graders and Python judges return these."""

from collections.abc import Sequence
from typing import Self

import msgspec


class Criterion(msgspec.Struct, frozen=True):
    """Points for one criterion. With `points` None it does not apply, and only informs."""

    name: str
    points: float | None
    max_points: float = 1
    reasoning: str = ""
    evidence: Sequence[str] = ()
    """Exact quotes from the run. Each is looked up, and marked if it is not there."""

    @classmethod
    def passed(cls, name: str, reasoning: str = "", evidence: Sequence[str] = ()) -> Self:
        return cls(name, 1, 1, reasoning, evidence)

    @classmethod
    def failed(cls, name: str, reasoning: str = "", evidence: Sequence[str] = ()) -> Self:
        return cls(name, 0, 1, reasoning, evidence)

    @classmethod
    def info(cls, name: str, reasoning: str = "", evidence: Sequence[str] = ()) -> Self:
        return cls(name, None, 1, reasoning, evidence)


class NotApplicable(msgspec.Struct, frozen=True):
    """The rubric does not apply to this run. That is never a zero."""

    reason: str


class Measurement(msgspec.Struct, frozen=True):
    """A value in its own unit. It has a score only if a criterion compares it with a limit."""

    value: float
    unit: str
    criteria: Sequence[Criterion] = ()


Finding = Sequence[Criterion] | NotApplicable | Measurement
