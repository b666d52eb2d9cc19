"""How judges' scores compare with people's grades, and with each other."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from warehouse.figures.means import with_figure
from warehouse.figures.scan import Scan
from warehouse.statistics.agreement import FEWEST_DRAWN, kappa_interval, people_would_give
from warehouse.statistics.intervals import Samples, numbers, with_columns


class Calibrator:
    def __init__(self, scan: Scan) -> None:
        self._scan = scan

    def query(self, name: str, /, **values: Any) -> pa.Table:
        return self._scan.query(f"figures/calibration/{name}", **values)

    @cached_property
    def judged(self) -> pa.Table:
        return self.query("judged")

    @cached_property
    def matched(self) -> pa.Table:
        return self.query("matched", judged=self.judged)

    def agreement(self, scores: pa.Table, by: Sequence[str]) -> pa.Table:
        """Give a row for each value of `by`, from rows with a `score` and an `other_score`."""
        rows = self.query("agreement", scores=with_figure(scores, by))
        ranges = [
            (np.nan, np.nan) if row["kappa"] is None else kappa_interval(row["kappa"], np.array(row["grid"]))
            for row in rows.to_pylist()
        ]
        kappa_low, kappa_high = np.array(ranges).reshape(-1, 2).T
        share, size = numbers(rows, "agreement"), numbers(rows, "n")
        rows = with_columns(rows, kappa_low=kappa_low, kappa_high=kappa_high)
        rows = _with_range(rows, "agreement_", Samples(share, share * (1 - share), size))
        for side in ("", "other_"):
            rows = _with_range(
                rows, side, Samples(numbers(rows, f"{side}mean"), numbers(rows, f"{side}spread"), size)
            )
        return rows.drop_columns(["grid", "spread", "other_spread"])

    def estimates(self) -> pa.Table:
        rows = self.query("estimates", matched=self.matched, **self._scan.window.values())
        rows = rows.filter(numbers(rows, "n") >= FEWEST_DRAWN)
        people, drawn, judged = (Samples.of(rows, f"{side}_") for side in ("people", "drawn", "judge"))
        estimate = people_would_give(people, drawn, numbers(rows, "covariance"), judged)
        rows = with_columns(rows, estimate=estimate.mean)
        for prefix, samples in (("", estimate), ("people_", people), ("judge_", judged)):
            rows = _with_range(rows, prefix, samples)
        return rows


def _with_range(rows: pa.Table, prefix: str, samples: Samples) -> pa.Table:
    low, high = samples.interval()
    return with_columns(rows, **{f"{prefix}low": low, f"{prefix}high": high})
