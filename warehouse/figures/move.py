"""One agent's scores on one rubric, cut in two at the day on which they moved."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from warehouse.figures.means import means, weights
from warehouse.figures.scan import Scan
from warehouse.statistics.causes import find_causes
from warehouse.statistics.onset import Onset, find_onset

_MOST_RUNS = 200_000
_MOST_TRAITS = 5_000
_EXAMPLES = 5


class Move:
    def __init__(self, scan: Scan, onset: Onset) -> None:
        self.onset = onset
        self._scan = scan

    @cached_property
    def sides(self) -> dict[str, Any]:
        scan = self._scan
        overlaps = None if scan.overlaps is None else self._cut(scan.overlaps)
        both = means(scan.snapshot, self._cut(scan.cells), ["is_current", "agent", "rubric"], overlaps)
        row: dict[str, Any] = scan.query("figures/compared", means=both, changes=scan.changes).to_pylist()[0]
        return row

    @cached_property
    def causes(self) -> pa.Table:
        return self._query("causes", found=self._found)

    def cause_days(self) -> pa.Table:
        return self._query("cause_days", found=self._found, traits=self._traits)

    def criteria(self) -> pa.Table:
        return self._query("criteria", weights=self._weights)

    def releases(self) -> pa.Table:
        return self._query("releases", traits=self._traits, causes=self.causes)

    def examples(self) -> pa.Table:
        return self._query("examples", traits=self._traits, causes=self.causes)

    @cached_property
    def _found(self) -> pa.Table:
        return find_causes(self._traits, self.onset.odds)

    @cached_property
    def _traits(self) -> pa.Table:
        limits = {"most_runs": _MOST_RUNS, "most_traits": _MOST_TRAITS, "examples": _EXAMPLES}
        return self._query("traits", weights=self._weights, **limits)

    @cached_property
    def _weights(self) -> pa.Table:
        return weights(self._scan.snapshot, self._cut(self._scan.cells), ["is_current"])

    def _cut(self, rows: pa.Table) -> pa.Table:
        is_after = pc.greater_equal(rows["day"], self.onset.began)
        return rows.drop_columns("is_current").append_column("is_current", is_after)

    def _query(self, name: str, /, **values: Any) -> pa.Table:
        sign = 1 if self.sides["delta"] > 0 else -1
        return self._scan.query_both_windows(
            f"figures/explain/{name}", sign=sign, **vars(self.onset), **values
        )


def find_move(scan: Scan) -> Move | None:
    """Find the move over the window and the one before it. There is none without scores on two days."""
    series = scan.means_of_both_windows("day").filter(pc.field("n") > 0)
    if len(series) < 2:
        return None
    onset = find_onset(series)
    movers = scan.movers.to_pylist()
    if movers and movers[0]["is_significant"]:
        onset = replace(find_onset(series, movers[0]["delta"]), is_real=True)
    move = Move(scan, onset)
    if len(move.causes):
        # The other runs only blur the day, so it is found again in the cause's own.
        closer = Move(scan, replace(find_onset(move.cause_days()), is_real=True))
        if closer.causes.select(["field", "value"])[:1] == move.causes.select(["field", "value"])[:1]:
            return closer
        move.onset = replace(onset, is_real=True)
    elif movers and not onset.is_real:
        # Noise has no day. Cutting where it looks largest would only make it look real.
        return Move(scan, replace(onset, began=scan.window.first_day))
    return move
