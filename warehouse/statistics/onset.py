"""The day on which a series of daily means stepped up or down."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from warehouse.statistics.intervals import TAIL, Samples
from warehouse.statistics.moves import FALSE_DISCOVERY_RATE, distances, p_values


@dataclass(frozen=True)
class Onset:
    """The first day after the step, and the range that it likely lies in."""

    began: date
    earliest: date
    latest: date
    is_real: bool
    odds: float
    """How much better `began` fits than a day picked at random."""


def find_onset(series: pa.Table, direction: float = 0) -> Onset:
    """Weigh each way to cut two or more days in two. A nonzero `direction` keeps to steps of its sign."""
    days = Samples.of(series)
    before, after = _running(days)[:-1], _running(days[::-1])[-2::-1]
    steps = distances(after, before)
    evidence = np.maximum(steps * np.sign(direction or steps[np.abs(steps).argmax()]), 0)
    likelihood = np.exp((evidence**2 - evidence.max() ** 2) / 2)
    places = np.searchsorted(np.cumsum(likelihood), likelihood.sum() * np.array([0.5, TAIL, 1 - TAIL]))
    began, earliest, latest = series["day"].take(places + 1).to_pylist()
    chance = p_values(after, before)[evidence.argmax()] * len(steps)
    is_real = bool(evidence.any() and chance <= FALSE_DISCOVERY_RATE)
    return Onset(began, earliest, latest, is_real, float(likelihood[places[0]] / likelihood.mean()))


def _running(days: Samples) -> Samples:
    size = np.cumsum(days.size)
    mean = np.cumsum(days.size * days.mean) / size
    squares = np.cumsum(days.size * (days.spread + days.mean**2)) / size
    return Samples(mean, np.maximum(squares - mean**2, 0), size)
