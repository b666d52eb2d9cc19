"""Notices that a series of scores has fallen, at a chosen rate of false alarms.

This is a Shiryaev-Roberts detector that bets. Each score adds a small allowance to the evidence, which is
then multiplied by how low that score is beside the series' own recent scores. While nothing changes, the
factor averages one whatever the shape of the scores, so all the evidence there is comes from allowances.
An alarm uses up at least one unit of it, so the allowances set the rate of false alarms.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]
Times = NDArray[np.datetime64]
Series = TypeVar("Series", bound=Hashable)

BASELINE_LENGTH = 2_000
# A score x is worth exp(-steepness * x). The middle bet is the best one for a pass rate that falls from
# 0.8 to 0.5. The gentle one finds small falls in long series, the steep one falls in scores that vary little.
_STEEPNESS = np.array([[0.5], [1.4], [5.0]])
_SHARES = np.array([[0.07], [0.86], [0.07]])
# Evidence fades just enough that allowances alone raise it to a third, so equal scores never raise an alarm.
_FADING = 3
# From an allowance of one in 1,000 up, fading and overshoot waste over 40% of all evidence, as
# benchmarks/drift.py shows. Part of that is given back, to catch falls sooner. Smaller ones get less back.
_REFUND, _FULL_REFUND_FROM = 0.4, 0.001
_MOST_ALLOWANCE = 0.02  # However long a series was silent, one score is not an alarm.
_ACTIVE_FOR = np.timedelta64(7, "D")  # A series that is silent for longer gives up its share.
_LATE_BY = np.timedelta64(1, "D")  # A run may be graded this late. An older one says nothing about now.
_CHUNK = 1_000  # An alarm discards the rest of its chunk's work, so short chunks keep the time linear.


@dataclass(frozen=True)
class Fall:
    later: int
    """How many scores came after the one that raised the alarm."""
    n: int
    """How many scores, ending with that one, seem to be after the fall."""
    previous_mean: float
    is_over: bool
    """Whether enough later scores came, and the last of them are back at the earlier level."""


@dataclass
class Detector:
    """The state of one series. It starts knowing nothing, and learns its baseline as it watches."""

    baseline: Scores = field(default_factory=lambda: np.empty(0))
    log_evidence: Scores = field(default_factory=lambda: np.full(len(_SHARES), -np.inf))
    latest_at: np.datetime64 | None = None

    def watch(self, scores: Scores, allowance: float) -> list[Fall]:
        """Take the next scores, oldest first, and give the alarms that they raise."""
        falls = []
        done = 0
        while done < len(scores):
            chunk = scores[done : done + _CHUNK]
            log_evidence = self._log_evidence_after_each(chunk, allowance)
            alarms = np.flatnonzero(np.logaddexp.reduce(log_evidence) >= 0)
            taken = int(alarms[0]) + 1 if len(alarms) else len(chunk)
            self.baseline = np.concatenate([self.baseline, chunk[:taken]])[-BASELINE_LENGTH:]
            self.log_evidence = log_evidence[:, taken - 1]
            done += taken
            if len(alarms):
                falls += self._confirm(later=scores[done:])
        return falls

    def _log_evidence_after_each(self, scores: Scores, allowance: float) -> Scores:
        """Solve `evidence = (evidence + allowance) * factor` for every score and bet at once."""
        series = np.concatenate([self.baseline, scores])
        totals = np.cumulative_sum(np.exp(-_STEEPNESS * series), axis=1, include_initial=True)
        stop = np.arange(len(self.baseline), len(series)) + 1
        start = np.maximum(stop - BASELINE_LENGTH, 0)
        # A score is part of the baseline that it is set against. That keeps the bet fair from the first one.
        usual = (totals[:, stop] - totals[:, start]) / (stop - start)
        log_factors = -_STEEPNESS * scores - np.log(usual) - _FADING * allowance
        growth = np.cumulative_sum(log_factors, axis=1, include_initial=True)
        stakes = np.column_stack([self.log_evidence, np.log(allowance * _SHARES) - growth[:, :-1]])
        log_evidence: Scores = (np.logaddexp.accumulate(stakes, axis=1) + growth)[:, 1:]
        return log_evidence

    def _confirm(self, later: Scores) -> list[Fall]:
        """Make the scores since the fall the baseline, so that one fall is one alarm."""
        scores = self.baseline
        # The fall began where the means before and after are furthest apart, in standard errors.
        before = np.arange(1, len(scores))
        surplus = np.cumsum(scores - scores.mean())[:-1]
        split = int(np.argmax(surplus / np.sqrt(before * (len(scores) - before)))) + 1
        previous_mean, since = float(scores[:split].mean()), scores[split:]
        if since.mean() >= previous_mean or np.sum(since < previous_mean) < 2:
            # One bad run is no drift, however rare. Half an alarm is kept, in case another follows.
            self.log_evidence = self.log_evidence - np.logaddexp.reduce(self.log_evidence) - np.log(2)
            return []
        self.baseline, self.log_evidence = since, np.full(len(_SHARES), -np.inf)
        last = later[-300:]
        is_over = len(last) >= 30 and last.mean() + 1.5 * last.std() / np.sqrt(len(last)) >= previous_mean
        return [Fall(len(later), len(since), previous_mean, bool(is_over))]


def watch_lake(
    detectors: dict[Series, Detector], new: Mapping[Series, tuple[Times, Scores]], every: int | timedelta
) -> dict[Series, list[Fall]]:
    """Give each series' detector its new scores, oldest first, and collect the alarms.

    `every` is the verdicts, or the time, in which the whole lake may raise one false alarm. Time is shared
    equally by the active series, so a busy agent takes no sensitivity from a quiet one.
    """
    ends = {series: each.latest_at for series, each in detectors.items() if each.latest_at is not None}
    ends |= {series: max(times[-1], ends.get(series, times[-1])) for series, (times, _) in new.items()}
    all_ends = np.array(list(ends.values()))
    falls = {}
    for series, (times, scores) in new.items():
        detector = detectors.setdefault(series, Detector())
        latest_at = times[0] if detector.latest_at is None else detector.latest_at
        is_news = times >= latest_at - _LATE_BY
        if not is_news.any():
            continue
        start = max(latest_at, times[is_news][0] - _ACTIVE_FOR)
        if isinstance(every, int):
            allowance = 1 / every
        else:
            # Runs that share one assumed time still get a little.
            elapsed = max(times[-1] - start, np.timedelta64(1, "s"))
            active = np.sum(all_ends >= start - _ACTIVE_FOR)
            allowance = elapsed / np.timedelta64(every) / active / is_news.sum()
        allowance *= 1 + _REFUND * min(allowance / _FULL_REFUND_FROM, 1)
        falls[series] = detector.watch(scores[is_news], min(allowance, _MOST_ALLOWANCE))
        detector.latest_at = ends[series]
    return falls
