"""How sure a mean of scores between 0 and 1 is."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.special import betaincinv

Numbers: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]

TAIL = 0.025
"""The chance left on each side of a 95% interval."""
_IMAGINED = 1 / 3
"""The weight of an imagined 0, and of an imagined 1: a sample may have missed rare scores at either end."""


def numbers(rows: pa.Table, name: str) -> Numbers:
    """Give a column as floats, with NaN for null."""
    return np.asarray(rows[name].cast(pa.float64()).to_numpy(), np.float64)


def with_columns(rows: pa.Table, **columns: NDArray[np.generic]) -> pa.Table:
    """Add columns, with null for NaN."""
    for name, values in columns.items():
        rows = rows.append_column(name, pa.array(values, mask=values != values))
    return rows


@dataclass(frozen=True)
class Samples:
    """Several samples of scores, each by its mean, variance and number of independent observations."""

    mean: Numbers
    spread: Numbers
    size: Numbers

    @classmethod
    def of(cls, rows: pa.Table, prefix: str = "") -> Self:
        mean, spread, size = (numbers(rows, prefix + name) for name in ("mean", "spread", "effective_n"))
        return cls(mean, np.maximum(spread, 0), size)

    def __getitem__(self, rows: slice) -> "Samples":
        return Samples(self.mean[rows], self.spread[rows], self.size[rows])

    def cautious(self) -> "Samples":
        """Add the imagined scores."""
        size = self.size + 2 * _IMAGINED
        mean = (self.size * self.mean + _IMAGINED) / size
        squares = (self.size * (self.spread + self.mean**2) + _IMAGINED) / size
        return Samples(mean, squares - mean**2, size)

    @property
    def dispersion(self) -> Numbers:
        """The variance, as a share of that of pass/fail scores with the same mean."""
        return self.spread / (self.mean * (1 - self.mean))

    def interval(self) -> tuple[Numbers, Numbers]:
        """Give 95% intervals, from the beta distribution with the cautious mean and its variance."""
        cautious = self.cautious()
        strength = cautious.size / cautious.dispersion
        passes, failures = strength * cautious.mean, strength * (1 - cautious.mean)
        low, high = betaincinv(passes, failures, TAIL), betaincinv(passes, failures, 1 - TAIL)
        return np.minimum(low, self.mean), np.maximum(high, self.mean)


def with_intervals(means: pa.Table) -> pa.Table:
    low, high = Samples.of(means).interval()
    return with_columns(means, low=low, high=high)
