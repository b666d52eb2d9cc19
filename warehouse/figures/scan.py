"""A window's daily sums, and the figures that follow from them."""

from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from warehouse import daily_sums
from warehouse.figures.means import means
from warehouse.figures.window import Window
from warehouse.snapshot import Snapshot
from warehouse.statistics.intervals import Samples, with_columns
from warehouse.statistics.moves import real_moves
from warehouse.tables.daily_sums import DAILY_OVERLAPS


class Scan:
    """Reads the window and the one before it once, as small cells of sums.

    The lake stores those of UTC days. For another zone's days, the verdicts are summed here.
    """

    def __init__(
        self, snapshot: Snapshot, window: Window, agent: str | None, rubric: str | None, judge: str | None
    ) -> None:
        self.all_time = snapshot
        self.snapshot = snapshot.narrowed(window.preceding.start, window.stop)
        self.window = window
        self.filters = {"agent": agent, "rubric": rubric, "judge": judge}
        self.values = self.filters | {
            "start": window.start,
            "stop": window.stop,
            "first_day": window.first_day,
        }

    def query(self, name: str, /, **values: Any) -> pa.Table:
        """Run a query that keeps to the window and the filters."""
        return self.snapshot.query(name, **self.values | values)

    def query_both_windows(self, name: str, /, **values: Any) -> pa.Table:
        return self.query(name, **self._both_windows | values)

    @cached_property
    def _both_windows(self) -> dict[str, Any]:
        return self.window.with_preceding.values()

    @cached_property
    def _has_stored_sums(self) -> bool:
        return daily_sums.are_current(self.snapshot.commit) and self.window.with_preceding.has_utc_days

    @cached_property
    def cells(self) -> pa.Table:
        return self.query_both_windows("figures/stored/cells" if self._has_stored_sums else "figures/cells")

    @cached_property
    def overlaps(self) -> pa.Table | None:
        if self.filters["judge"] is not None:
            return None
        if self._has_stored_sums:
            has_any = self.snapshot.files(DAILY_OVERLAPS)
            return self.query_both_windows("figures/stored/overlaps") if has_any else None
        return daily_sums.sum_overlaps(self.snapshot, self.cells, self.values | self._both_windows)

    def means_of_both_windows(self, *by: str) -> pa.Table:
        return means(self.snapshot, self.cells, ["is_current", *by], self.overlaps)

    def means(self, *by: str) -> pa.Table:
        overlaps = None if "judge" in by or self.overlaps is None else _current(self.overlaps)
        return means(self.snapshot, _current(self.cells), by, overlaps)

    @cached_property
    def rubrics(self) -> pa.Table:
        return self.means("rubric")

    @cached_property
    def tiles(self) -> pa.Table:
        # A run has many judges and rubrics, so counts by them would not add up, and are not stored.
        is_stored = self._has_stored_sums and self.filters["judge"] is None and self.filters["rubric"] is None
        name = "figures/stored/run_counts" if is_stored else "figures/run_counts"
        run_counts = self.query(name, **self.window.values())
        return self.query("figures/tiles", cells=self.cells, rubrics=self.rubrics, run_counts=run_counts)

    @cached_property
    def daily(self) -> pa.Table:
        return self.means("day", "rubric").filter(pc.field("n") > 0)

    @cached_property
    def _agents_of_both_windows(self) -> pa.Table:
        return self.means_of_both_windows("agent", "rubric")

    @property
    def agents(self) -> pa.Table:
        return _current(self._agents_of_both_windows)

    @cached_property
    def evaluators(self) -> pa.Table:
        return self.query("figures/evaluators", cells=self.cells, means=self.means("judge", "rubric"))

    @cached_property
    def changes(self) -> pa.Table:
        return self.query("figures/changes", cells=self.cells, rule_edits=self.query("figures/rule_edits"))

    @cached_property
    def movers(self) -> pa.Table:
        compared = self.query("figures/compared", means=self._agents_of_both_windows, changes=self.changes)
        is_real = real_moves(Samples.of(compared), Samples.of(compared, "previous_"))
        return with_columns(compared, is_significant=is_real).sort_by(
            [
                ("is_significant", "descending"),
                *((name, "ascending") for name in ("delta", "agent", "rubric")),
            ]
        )

    @cached_property
    def criteria(self) -> pa.Table:
        cells = self.query("figures/criterion_cells")
        by_criterion = means(self.snapshot, cells, ["judge", "rubric", "criterion"])
        return self.query("figures/criteria", cells=cells, means=by_criterion)


def _current(rows: pa.Table) -> pa.Table:
    return rows.filter(rows["is_current"])
