"""Single runs, and lists of them."""

from datetime import date
from typing import TYPE_CHECKING

import polars as pl

from verdictlake.api import LakePart, frame
from verdictlake.api.run_list import RunList
from warehouse.change import current_actor
from warehouse.figures.window import MOST_DAYS, Window
from warehouse.tables.runs import RUNS
from warehouse.zones import zone

if TYPE_CHECKING:
    from verdictlake.api.eval import Eval, StoredRun
    from verdictlake.api.slice import Slice

_AGENTS_SHOWN = 20


class Evals(LakePart):
    def runs(
        self,
        view: "Slice | None" = None,
        *,
        search: str | None = None,
        sort: str = "worst",
        show: str = "graded",
        arm: str | None = "production",
        where: str | None = None,
        day: date | str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> pl.DataFrame:
        """List the runs of a slice, or of all time, each with its lowest rubric and all its verdicts.

        `search` finds text, in any case, in a run's id, session, input, output, error, context, steps and
        judges' reasons. `sort` is worst, best, newest, oldest, slowest or costliest. `show` is graded,
        failed (a grading did), ungraded or all. `arm=None` is every arm. `where` is one condition, such as
        `version=v13`, `tools=search` or `context.tier=pro`. `day` stands in for the slice's window.
        """
        listed = RunList(
            self.store.snapshot(), view, search=search, sort=sort, show=show, arm=arm, where=where, day=day
        )
        return listed.rows(limit, offset)

    def with_inputs(self, runs: pl.DataFrame) -> pl.DataFrame:
        """Add the beginning of each run's input to a frame that has `run_id` and `started_at`."""
        inputs = self.store.snapshot().query(
            "evals/inputs", chosen=runs.select("run_id", "started_at").to_arrow()
        )
        return runs.join(frame(inputs), on="run_id", how="left", maintain_order="left")

    def arms(self) -> list[str]:
        """Give the name of every candidate arm."""
        return [row["arm"] for row in self.store.snapshot().rows("evals/arms")]

    def whole_window(self, end: date | str | None = None, tz: str = "UTC") -> str:
        """Give the window, such as `412d`, that reaches from the lake's first run to `end`."""
        last = Window.parse("1d", end, tz)
        starts = (file.earliest for file in self.store.snapshot().files(RUNS).values() if file.earliest)
        first_day = min(starts, default=last.start).astimezone(zone(tz)).date()
        return f"{min(max((last.last_day - first_day).days + 1, 1), MOST_DAYS)}d"

    def run(self, run_id: str) -> "StoredRun":
        from verdictlake.api.eval import locate, read_run

        snapshot = self.store.snapshot()
        return read_run(snapshot, locate(snapshot, run_id))

    def eval(self, run_id: str) -> "Eval":
        """Give a run with what judges and people said of it."""
        from verdictlake.api.eval import read_eval

        return read_eval(self.store.snapshot(), run_id)

    def gradings(
        self, view: "Slice", status: str | None = None, limit: int = 50, offset: int = 0
    ) -> pl.DataFrame:
        """List the gradings of a slice's runs, history included, the latest run first."""
        values = _values_of(view) | {"status": status, "limit": limit, "offset": offset}
        return frame(self.store.snapshot().query("evals/recent_gradings", **values))

    def review_queue(self, view: "Slice", reviewer: str | None = None, limit: int = 20) -> list[str]:
        """Draw ids at random from the slice's runs that a person has not graded, the same on every call."""
        values = _values_of(view) | {"reviewer": reviewer or current_actor(), "limit": limit}
        is_judged = view.tiles()["verdicts"].item() > 0
        rows = self.store.snapshot().rows("evals/review_queue", is_judged=is_judged, **values)
        return [row["run_id"] for row in rows]

    def _repr_html_(self) -> str:
        from verdictlake.display import html

        agents = self.store.snapshot().rows("evals/summary") if self.store.exists() else []
        summary = html.render("lake", path=self.store.location.uri, agents=agents, shown=_AGENTS_SHOWN)
        return html.for_notebook(summary)


def _values_of(view: "Slice") -> dict[str, object]:
    filters = {"agent": view.agent, "rubric": view.rubric, "judge": view.judge}
    return {"start": view.window.start, "stop": view.window.stop, **filters}
