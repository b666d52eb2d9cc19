"""The figures of one window of days."""

from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from verdictlake.api import frame
from warehouse.figures.window import Window
from warehouse.snapshot import Snapshot

if TYPE_CHECKING:
    from verdictlake.api.calibration import Calibration
    from verdictlake.api.explanation import Explanation
    from warehouse.figures.candidates import Candidates
    from warehouse.figures.offer import Offer
    from warehouse.figures.scan import Scan

_MEAN = ("mean", "n", "low", "high", "failed", "not_applicable")
_MOVER = (
    "agent", "rubric", "mean", "previous_mean", "delta", "n", "previous_n", "is_significant",
    "low", "high", "previous_low", "previous_high", "note",
)  # fmt: skip
_CANDIDATE = (
    "agent", "arm", "rubric", "judge", "method", "conclusion", "difference", "difference_low",
    "difference_high", "wins", "ties", "losses", "flip_rate", *_MEAN, "production_mean", "production_n",
    "production_low", "production_high",
)  # fmt: skip


class Slice:
    """Production figures for a window and filters, all from the lake as it stood when the slice was made.

    `low` and `high` are the ends of a 95% interval. A mean of no scores is null.
    """

    def __init__(
        self, snapshot: Snapshot, window: Window, agent: str | None, rubric: str | None, judge: str | None
    ) -> None:
        self.window = window
        self.agent = agent
        self.rubric = rubric
        self.judge = judge
        self._snapshot = snapshot

    @cached_property
    def _scan(self) -> "Scan":
        from warehouse.figures.scan import Scan  # It loads SciPy, which most commands do not need.

        return Scan(self._snapshot, self.window, self.agent, self.rubric, self.judge)

    def tiles(self) -> pl.DataFrame:
        """Give one row of counts, with the weakest rubric and its mean."""
        return frame(self._scan.tiles)

    def daily(self) -> pl.DataFrame:
        """Give each rubric's mean on each day that has a score."""
        return frame(self._scan.daily).select("day", "rubric", *_MEAN)

    def rubrics(self) -> pl.DataFrame:
        """Give each rubric's mean, weakest first."""
        return frame(self._scan.rubrics).select("rubric", *_MEAN).sort("mean", "rubric", nulls_last=True)

    def agents(self) -> pl.DataFrame:
        """Give the mean of each agent on each rubric."""
        return frame(self._scan.agents).select("agent", "rubric", *_MEAN)

    def movers(self) -> pl.DataFrame:
        """Compare each agent and rubric with the preceding window: real moves first, largest drop first."""
        return frame(self._scan.movers).select(_MOVER)

    def evaluators(self) -> pl.DataFrame:
        """Give each judge's volume and mean on each rubric, and when it gave its first verdict ever."""
        return frame(self._scan.evaluators)

    def changes(self) -> pl.DataFrame:
        """Give each change of judge version, rule or mix of judges, in this window or the one before."""
        return frame(self._scan.changes)

    def changes_by_day(self) -> pl.DataFrame:
        """Give the days of this window that a chart should mark, each with what changed."""
        return frame(self._scan.query("figures/changes_by_day", changes=self._scan.changes))

    def criteria(self) -> pl.DataFrame:
        """Give the mean of each judge's criteria, from 0 to 1 and in the criterion's own points."""
        return frame(self._scan.criteria)

    def activity(self) -> pl.DataFrame:
        """Count the runs that each judge graded, picked ones included, and give its sample rates."""
        return frame(self._scan.query("figures/activity"))

    def explain(self) -> "Explanation":
        """Say when this slice's agent moved on its rubric, on which criteria, and in which runs."""
        from verdictlake.api.explanation import explain

        return explain(self._scan)

    def candidates(self) -> pl.DataFrame:
        """Compare each candidate arm's scores with production's: better, worse, or cannot tell yet."""
        rows = frame(self._candidates.rubrics).select(_CANDIDATE)
        return rows.sort("agent", "arm", pl.col("conclusion") == "cannot tell yet", maintain_order=True)

    def arms(self) -> pl.DataFrame:
        """Give each candidate's mean cost, median duration and share of failed runs, beside production's."""
        return frame(self._candidates.arms)

    @cached_property
    def _candidates(self) -> "Candidates":
        from warehouse.figures.candidates import Candidates

        return Candidates(self._scan)

    def calibration(self) -> "Calibration":
        """Compare the judges with people, and with each other, on this window's runs."""
        from verdictlake.api.calibration import calibrate
        from warehouse.figures.calibration import Calibrator

        return calibrate(Calibrator(self._scan))

    def with_preceding(self) -> "Slice":
        """Give the same slice over this window and the one before it."""
        return Slice(self._snapshot, self.window.with_preceding, self.agent, self.rubric, self.judge)

    def offer(self) -> "Offer | None":
        """If there are production runs but none in this window, say so, and give the window that has them."""
        from warehouse.figures.offer import offer

        return offer(self._scan)

    def __repr__(self) -> str:
        filters = {"agent": self.agent, "rubric": self.rubric, "judge": self.judge}
        chosen = "".join(f", {kind}={name!r}" for kind, name in filters.items() if name is not None)
        return f"Slice({self.window}{chosen})"
