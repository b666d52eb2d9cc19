"""Tells real differences between means from noise."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr, stdtr

from warehouse.statistics.intervals import Numbers, Samples

FALSE_DISCOVERY_RATE = 0.05
_BORROWED = 30
"""A side's own variance counts as much as that of both sides once it has this many observations."""
_AMPLE = 100
"""From this many observations a side, a comparison gets a full share of the allowed false alarms."""


def p_values(one: Samples, other: Samples) -> Numbers:
    """Give the chance of so large a difference between samples that have the same true mean.

    This is a quasi-binomial likelihood ratio test. Unlike a t-test, it allows for a mean near 1
    falling further by chance than it can rise.
    """
    size = one.size + other.size
    mean = (one.size * one.mean + other.size * other.mean) / size
    deviance = 2 * sum(
        side.size * (rel_entr(side.mean, mean) + rel_entr(1 - side.mean, 1 - mean)) for side in (one, other)
    )
    own = [side.cautious().dispersion for side in (one, other)]
    shared = (one.size * own[0] + other.size * own[1]) / size
    dispersion = sum(
        (side.size * its_own + _BORROWED * shared) / (side.size + _BORROWED) * (1 - side.size / size)
        for side, its_own in zip((one, other), own, strict=True)
    )
    distance = np.sqrt(np.maximum(deviance, 0) / dispersion)
    return np.asarray(2 * stdtr(np.maximum(size - 2, 1), -distance))


def real_moves(one: Samples, other: Samples) -> NDArray[np.bool_]:
    """Say which differences are real, by the weighted Benjamini-Hochberg procedure.

    Small samples can show little, so they leave part of their share of false alarms to the others.
    """
    count = len(one.mean)
    if not count:
        return np.zeros(0, bool)
    weights = np.minimum(2 / (1 / one.size + 1 / other.size), _AMPLE)
    weighted = p_values(one, other) * weights.mean() / weights
    ordered = np.sort(weighted)
    passed = ordered[ordered <= FALSE_DISCOVERY_RATE * np.arange(1, count + 1) / count]
    return np.asarray(weighted <= passed.max(initial=-1))
