"""Where quality stands."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import polars as pl

from verdictlake.api import LakePart, check_limit, frame
from verdictlake.api.slice import Slice
from warehouse.errors import NotFoundError, did_you_mean
from warehouse.figures.extremes import extremes
from warehouse.figures.window import Window
from warehouse.snapshot import Snapshot


@dataclass(frozen=True)
class Names:
    agents: list[str]
    rubrics: list[str]
    judges: list[str]

    def check(self, **filters: str | None) -> None:
        """Refuse an `agent`, `rubric` or `judge` that the lake does not have."""
        for kind, name in filters.items():
            if name is not None and name not in (known := getattr(self, f"{kind}s")):
                raise NotFoundError(f'The lake has no {kind} "{name}".{did_you_mean(name, known)}')


class Agent:
    """An agent's whole history in production."""

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        self.name = name
        self._snapshot = snapshot

    def rubrics(self) -> list[str]:
        return [row["rubric"] for row in self._snapshot.rows("figures/agent_rubrics", agent=self.name)]

    def worst(self, rubric: str, limit: int = 5, judge: str | None = None) -> pl.DataFrame:
        """Give the runs with the lowest scores. Of equal scores, the latest run comes first."""
        return self._extremes(1, rubric, limit, judge)

    def best(self, rubric: str, limit: int = 5, judge: str | None = None) -> pl.DataFrame:
        """Give the runs with the highest scores. Of equal scores, the latest run comes first."""
        return self._extremes(-1, rubric, limit, judge)

    def _extremes(self, sign: Literal[1, -1], rubric: str, limit: int, judge: str | None) -> pl.DataFrame:
        check_limit(limit)
        return frame(extremes(self._snapshot, sign, limit, agent=self.name, rubric=rubric, judge=judge))

    def __repr__(self) -> str:
        return f"Agent({self.name!r})"


class Figures(LakePart):
    def slice(
        self,
        window: str = "30d",
        end: date | str | None = None,
        tz: str = "UTC",
        agent: str | None = None,
        rubric: str | None = None,
        judge: str | None = None,
    ) -> Slice:
        """Give the figures of the days that end with `end` (default today), counted in the zone `tz`."""
        days = Window.parse(window, end, tz)
        return Slice(self.store.snapshot(), days, agent, rubric, judge)

    def agent(self, name: str) -> Agent:
        snapshot = self.store.snapshot()
        if not snapshot.rows("figures/has_agent", agent=name):
            raise NotFoundError(f'The lake has no agent "{name}".{did_you_mean(name, self.names().agents)}')
        return Agent(snapshot, name)

    def names(self) -> Names:
        """Give every agent, rubric and judge that a slice can be narrowed to."""
        (found,) = self.store.snapshot().rows("figures/names")
        return Names(**{kind: names or [] for kind, names in found.items()})
