"""Tells real differences between means from noise."""

import numpy as np
from scipy.special import ndtri, rel_entr, stdtr

from warehouse.statistics.intervals import Flags, Numbers, Samples

FALSE_DISCOVERY_RATE = 0.04
"""Under the 5% that is promised, since the test is approximate."""
_FOR_DROPS = 0.7
"""A missed drop costs more than a missed rise, so drops get this share of the false alarms."""
_BORROWED = 30
"""A side's own variance counts as much as that of both sides once it has this many observations."""
_AMPLE = 100
"""From this many observations a side, a comparison gets a full share of the allowed false alarms."""
_POWER = 0.8
_DROPS = np.arange(1, 101) / 100


def distances(later: Samples, earlier: Samples) -> Numbers:
    """Give `later` minus `earlier`, in standard errors.

    This is a quasi-binomial likelihood ratio test. Unlike a t-test, it allows for a mean near 1
    falling further by chance than it can rise.
    """
    size = later.size + earlier.size
    mean = (later.size * later.mean + earlier.size * earlier.mean) / size
    deviance = 2 * sum(
        side.size * (rel_entr(side.mean, mean) + rel_entr(1 - side.mean, 1 - mean))
        for side in (later, earlier)
    )
    own = [side.cautious().dispersion for side in (later, earlier)]
    shared = (later.size * own[0] + earlier.size * own[1]) / size
    dispersion = sum(
        (side.size * its_own + _BORROWED * shared) / (side.size + _BORROWED) * (1 - side.size / size)
        for side, its_own in zip((later, earlier), own, strict=True)
    )
    # Scores that are all alike can differ in their last bit, which the logarithms would magnify.
    direction = np.sign(np.round(later.mean - earlier.mean, 12))
    return np.asarray(direction * np.sqrt(np.where(direction, np.maximum(deviance, 0), 0) / dispersion))


def p_values(later: Samples, earlier: Samples) -> Numbers:
    """Give the chance of so large a move between samples that have the same true mean."""
    distance = distances(later, earlier)
    one_side = stdtr(np.maximum(later.size + earlier.size - 2, 1), -np.abs(distance))
    return np.asarray(one_side / np.where(distance < 0, _FOR_DROPS, 1 - _FOR_DROPS))


def real_moves(later: Samples, earlier: Samples) -> Flags:
    """Say which differences are real, by the weighted Benjamini-Hochberg procedure.

    Small samples can show little, so they leave part of their share of false alarms to the others.
    """
    count = len(later.mean)
    if not count:
        return np.zeros(0, bool)
    weights = np.minimum(2 / (1 / later.size + 1 / earlier.size), _AMPLE)
    weighted = p_values(later, earlier) * weights.mean() / weights
    ordered = np.sort(weighted)
    passed = ordered[ordered <= FALSE_DISCOVERY_RATE * np.arange(1, count + 1) / count]
    return np.asarray(weighted <= passed.max(initial=-1))


def detectable_drops(usual: Samples, movers: int) -> Numbers:
    """Give the least drop that `real_moves` finds four times in five, among so many movers. NaN if none.

    The drop is taken to come from some runs falling to 0, which is harder to see than all slipping a little.
    """
    mean, spread, size = (values[:, None] for values in (usual.mean, usual.spread, usual.size))
    kept = np.maximum(1 - _DROPS / np.maximum(mean, _DROPS[0]), 0)
    fallen = Samples(kept * mean, kept * (spread + mean**2) - (kept * mean) ** 2, size)
    margin = -distances(fallen, Samples(mean, spread, size)) - ndtri(_POWER)
    chance = stdtr(np.maximum(2 * size - 2, 1), -margin)
    is_found = (chance <= FALSE_DISCOVERY_RATE * _FOR_DROPS / movers) & (mean >= _DROPS)
    return np.where(is_found.any(axis=1), _DROPS[is_found.argmax(axis=1)], np.nan)
