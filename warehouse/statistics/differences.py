"""Whether one arm scores better than another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import stdtrit

from warehouse.statistics.intervals import TAIL, Samples

Conclusion: TypeAlias = Literal["better", "worse", "cannot tell yet"]

FEWEST = 5
"""No conclusion is drawn from fewer observations a side."""
_LEAST_IMAGINED = 0.5


@dataclass(frozen=True)
class Difference:
    """A mean difference in score, with its 95% interval."""

    mean: float
    low: float
    high: float
    n: float
    """The independent observations that it is worth."""

    @property
    def conclusion(self) -> Conclusion:
        if self.n >= FEWEST - 0.5 and (self.low > 0 or self.high < 0):
            return "better" if self.low > 0 else "worse"
        return "cannot tell yet"


def paired_difference(differences: Sequence[float]) -> Difference:
    """Give the mean of one or more differences between two scores for the same request."""
    values = np.asarray(differences, float)
    return paired(float(values.mean()), float(values.var()), len(values), float(np.abs(values).max()))


def paired(mean: float, spread: float, size: float, largest: float) -> Difference:
    """Give a t interval, after adding one imagined win and one imagined loss as large as any seen."""
    imagined = max(largest, _LEAST_IMAGINED) if largest else 1
    centre = size * mean / (size + 2)
    squares = (size * (spread + mean**2) + 2 * imagined**2) / (size + 2)
    reach = float(stdtrit(max(size - 1, 1), 1 - TAIL) * np.sqrt((squares - centre**2) / (size + 2)))
    return Difference(mean, max(min(centre - reach, mean), -1), min(max(centre + reach, mean), 1), size)


def unpaired(one: Samples, other: Samples) -> list[Difference]:
    """Give `one` minus `other`, by combining their own intervals (Newcombe's method)."""
    (low, high), (other_low, other_high) = one.interval(), other.interval()
    mean = one.mean - other.mean
    lows = mean - np.hypot(one.mean - low, other_high - other.mean)
    highs = mean + np.hypot(high - one.mean, other.mean - other_low)
    sizes = np.minimum(one.size, other.size)
    return [Difference(*row) for row in np.column_stack([mean, lows, highs, sizes]).tolist()]
