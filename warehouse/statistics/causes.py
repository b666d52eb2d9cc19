"""Finds the groups of runs in which a move sits.

A group is the runs with one trait: a version, a model, a tool or a context value. It explains a move if
its scores moved against the other runs', if it scores apart from them and its share of the runs changed,
or if it took over from them just when the scores moved.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.special import ndtr

from warehouse.statistics.intervals import Flags, Numbers, Samples, numbers, with_columns
from warehouse.statistics.moves import distances

_FALSE_CAUSES = 0.025
"""The chance of naming a cause where there is none, for each of the first two kinds."""
_FEWEST = 5
_LEAST_EXPLAINED = 0.25
_CLEAR = 3.0
"""A gap of this many standard errors is taken as real."""
_AS_GOOD = 4.0
"""A fit that is worse by less than this deviance is as good."""
_TIMELY = 3.0
"""A takeover must fit the scores this many times better than one on a random day."""
_NEW = 0.05
"""A group is new if its share before was under this part of its share after."""


@dataclass(frozen=True)
class _Side:
    """Each group and the rest of the runs, on one side of the move."""

    group: Samples
    rest: Samples
    whole: Samples
    share: Numbers

    @classmethod
    def of(cls, traits: pa.Table, prefix: str) -> "_Side":
        group, rest, whole = (Samples.of(traits, prefix + part) for part in ("", "rest_", "whole_"))
        return cls(group, rest, whole, numbers(traits, prefix + "share"))

    @property
    def can_compare(self) -> Flags:
        return np.asarray(np.minimum(self.group.size, self.rest.size) >= _FEWEST - 0.5)

    @property
    def gap(self) -> Numbers:
        return np.where(self.can_compare, self.group.mean - self.rest.mean, 0)

    @cached_property
    def precision(self) -> Numbers:
        """One over the variance of the gap. A few runs that happen to be alike get the variance of all."""
        usual = self.whole.cautious().spread
        variance = sum(
            np.maximum(usual, (usual + part.spread) / 2) / part.size for part in (self.group, self.rest)
        )
        # Near 1, a few bad runs in a small group are likelier than that variance says.
        skewed = (distances(self.group, self.rest) / self.gap) ** 2
        return np.where(self.can_compare, np.fmin(1 / variance, np.where(skewed > 0, skewed, np.nan)), 0)

    @property
    def shares(self) -> Samples:
        return Samples(self.share, self.share * (1 - self.share), self.whole.size)


def find_causes(traits: pa.Table, odds: float) -> pa.Table:
    """Keep the rows of `figures/explain/traits` that explain the move, the best fit first.

    `kind` says how, and `explained` is the part of the move, in score, that the group accounts for.
    `odds` are those of the `Onset` at which the sides were cut.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        rated = _rate(_Side.of(traits, "previous_"), _Side.of(traits, ""), odds)
    rows = with_columns(traits, **rated).filter(rated["kind"] != "")
    # Two values of a field can be each other's mirror. The one that grew is named.
    return rows.sort_by([("fit", "descending"), ("growth", "descending")]).drop_columns(["fit", "growth"])


def _rate(before: _Side, after: _Side, odds: float) -> dict[str, NDArray[np.generic]]:
    move = after.whole.mean - before.whole.mean
    sign, growth = np.sign(move), after.share - before.share
    precision = before.precision + after.precision
    usual_gap = np.nan_to_num((before.gap * before.precision + after.gap * after.precision) / precision)
    apart = sign * usual_gap * np.sqrt(precision)

    widening = after.gap - before.gap
    widened = sign * widening / np.sqrt(1 / before.precision + 1 / after.precision)
    has_moved = _stands_out(widened, apart, before.precision * after.precision > 0)
    has_moved &= after.share * widening / move >= _LEAST_EXPLAINED
    has_moved &= sign * (after.group.mean - before.group.mean) > 0

    shifted, apart = np.abs(distances(after.shares, before.shares)), apart * np.sign(growth)
    has_shifted = _stands_out(shifted, apart, precision > 0) & (apart >= _CLEAR)
    has_shifted &= growth * usual_gap / move >= _LEAST_EXPLAINED

    variance = (before.whole.cautious().spread + after.whole.cautious().spread) / 2
    group, rest = _joined(before.group, after.group), _joined(before.rest, after.rest)
    by_time = _between(before.whole, after.whole) / variance
    by_trait = _between(group, rest) / variance
    took_over = (np.abs(growth) >= 0.5) & (sign * growth * (group.mean - rest.mean) > 0)
    took_over &= (by_trait - by_time >= 2 * np.log(_TIMELY / odds)) & (by_trait >= _CLEAR**2)

    # Letting the group's own mean move always fits a little better, so that costs 2, as in AIC.
    fit = by_trait + np.where(has_moved, _between(before.group, after.group) / variance - 2, 0)
    # Timing is weak evidence, and gives way to a cause that fits better.
    took_over &= fit >= fit.max(where=has_moved | has_shifted, initial=0) - _AS_GOOD

    scores = np.where(sign < 0, "got worse", "got better")
    mix = np.select([before.share < _NEW * after.share, growth > 0], ["new", "more common"], "less common")
    is_both = has_moved & has_shifted & (growth * before.gap / move >= _LEAST_EXPLAINED)
    return {
        "kind": np.select(
            [is_both, has_moved, has_shifted | took_over], [scores + " and " + mix, scores, mix], ""
        ),
        "explained": np.select(
            [has_moved, has_shifted],
            [after.share * after.gap - before.share * before.gap, growth * usual_gap],
            growth * (group.mean - rest.mean),
        ),
        "fit": np.round(fit, 6),
        "growth": growth,
    }


def _stands_out(distance: Numbers, apart: Numbers, is_tested: Flags) -> Flags:
    """Test every group at once, by weighted Bonferroni.

    Groups that score apart from the rest get most of the allowed error. That is fair, because where
    nothing changed, how far apart a group scores says nothing about the distance that is tested.
    """
    weights = np.where(is_tested, np.exp(np.clip(apart, 0, _CLEAR) ** 2 / 2), 0)
    return np.asarray(ndtr(-distance) < _FALSE_CAUSES * weights / weights.sum())


def _joined(one: Samples, other: Samples) -> Samples:
    size = one.size + other.size
    mean = (np.nan_to_num(one.size * one.mean) + np.nan_to_num(other.size * other.mean)) / size
    return Samples(mean, np.zeros_like(mean), size)


def _between(one: Samples, other: Samples) -> Numbers:
    """Give the sum of squares that giving each sample a mean of its own accounts for."""
    return np.nan_to_num((one.mean - other.mean) ** 2 / (1 / one.size + 1 / other.size))
