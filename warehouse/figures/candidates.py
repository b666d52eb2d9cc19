"""How each candidate arm compares with production."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from warehouse.figures.means import moments
from warehouse.figures.scan import Scan
from warehouse.statistics.differences import paired, unpaired
from warehouse.statistics.intervals import Samples, with_columns

_FIGURE = ["agent", "arm", "rubric", "judge", "method", "side"]
_PAIRED = ["difference_mean", "difference_spread", "difference_effective_n", "largest"]


class Candidates:
    def __init__(self, scan: Scan) -> None:
        self._scan = scan

    @cached_property
    def arms(self) -> pa.Table:
        return self._scan.query("figures/candidates/arms", spans=self._spans)

    @cached_property
    def rubrics(self) -> pa.Table:
        scan = self._scan
        cells = scan.query("figures/candidates/cells", spans=self._spans)
        rows = scan.query(
            "figures/candidates/compared", cells=cells, moments=moments(scan.snapshot, cells, _FIGURE)
        )
        own, production = Samples.of(rows), Samples.of(rows, "production_")
        differences = [
            apart if row["largest"] is None else paired(*(row[name] for name in _PAIRED))
            for row, apart in zip(rows.to_pylist(), unpaired(own, production), strict=True)
        ]
        (low, high), (production_low, production_high) = own.interval(), production.interval()
        return with_columns(
            rows,
            conclusion=np.array([each.conclusion for each in differences], str),
            difference=np.array([each.mean for each in differences]),
            difference_low=np.array([each.low for each in differences]),
            difference_high=np.array([each.high for each in differences]),
            low=low,
            high=high,
            production_low=production_low,
            production_high=production_high,
        )

    @cached_property
    def _spans(self) -> pa.Table:
        return self._scan.query("figures/candidates/spans", **self._scan.window.values())
