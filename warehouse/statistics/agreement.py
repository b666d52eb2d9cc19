"""How far a judge agrees with others, and what people would say of the runs that only it saw."""

import numpy as np

from warehouse.statistics.intervals import TAIL, Numbers, Samples

FEWEST_DRAWN = 10
"""No estimate is made from fewer random grades."""
_DRAWS = 2_000
_CORNERS = np.array([[0, 0, 0.25], [0, 1, 0.25], [1, 0, 0.25], [1, 1, 0.25]])
"""Imagined pairs of scores with their weight: a few pairs that all agree do not prove perfect agreement."""
_IMAGINED_MISS = 0.5


def kappa_interval(kappa: float, grid: Numbers) -> tuple[float, float]:
    """Give a 95% interval by the Bayesian bootstrap, from rows of two scores and how often they met."""
    one, other, counts = np.vstack([grid, _CORNERS]).T
    shares = np.random.default_rng(0).dirichlet(counts, _DRAWS)
    by_chance = shares @ (one**2 + other**2) - 2 * (shares @ one) * (shares @ other)
    low, high = np.quantile(1 - shares @ (one - other) ** 2 / by_chance, [TAIL, 1 - TAIL])
    return min(float(low), kappa), max(float(high), kappa)


def people_would_give(people: Samples, drawn: Samples, covariance: Numbers, judged: Samples) -> Samples:
    """Estimate people's mean over all `judged` runs, by prediction-powered inference with a tuned weight.

    `people` and `drawn` are people's and the judge's scores of the same random runs. The result's size is
    the number of human grades that would be as precise.
    """
    size = people.size
    slope = np.clip(covariance / np.maximum(drawn.spread, judged.cautious().spread), 0, 1)
    shift = slope * (judged.mean - drawn.mean)
    # The shift is toward 0 or 1, so it is made on the odds. To first order that is adding it.
    usual = people.cautious()
    odds = np.exp(shift / (usual.mean * (1 - usual.mean)))
    mean = people.mean * odds / (people.mean * odds + 1 - people.mean)
    misses = size * (people.spread - 2 * slope * covariance + slope**2 * drawn.spread) + _IMAGINED_MISS
    unexplained = np.minimum(misses / np.maximum(size - 2, 1) / usual.spread, 1)
    worth = 1 / (unexplained / size + (1 - unexplained) / judged.size)
    return Samples(mean, usual.dispersion * mean * (1 - mean), worth)
