"""Checks each statistical claim by seeded simulation.

Rates that need thousands of repeats call the product's statistics on samples summed up in NumPy. The parts
marked "in a lake" store made-up runs in a real lake, and read the answer through the public API.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from numpy.random import Generator

from benchmarks.harness import print_table
from benchmarks.simulated import (
    DAYS,
    KINDS,
    LAST_DAY,
    Scores,
    as_contexts,
    draw_samples,
    runs_on,
    store,
)
from verdictlake import Lake
from warehouse.statistics.agreement import kappa_interval, people_would_give
from warehouse.statistics.differences import paired_difference, unpaired
from warehouse.statistics.intervals import Numbers, Samples
from warehouse.statistics.moves import detectable_drops, real_moves

MOVERS, DROPS, DROP, DROP_VOLUME = 60, 3, 0.1, 200
CAUSES = {
    "got worse": ("context.tier", "pro"),
    "more common": ("context.tier", "pro"),
    "partial rollout": ("version", "v2"),
    "full rollout": ("version", "v2"),
    "uniform drop": None,
    "uniform drop, unrelated release": None,
}


def covered(low: Numbers, high: Numbers, truth: Numbers | float) -> float:
    return float(np.mean((low <= truth) & (truth <= high)))


def interval_coverage(rng: Generator, kind: Scores, size: int, repeats: int) -> float:
    truth = rng.uniform(kind.lowest, kind.highest, repeats)
    return covered(*draw_samples(rng, kind, truth, size).interval(), truth)


def coverage_in_a_lake(rng: Generator, kind: Scores, design: str, lake: Lake, repeats: int) -> float:
    """Each agent is one repeat, of 40 runs."""
    truth, parts = rng.uniform(kind.lowest, kind.highest, repeats), []
    for number, mean in enumerate(truth):
        scores = kind.draw(rng, np.full(40, mean))
        columns = {"score": scores}
        if design == "two judges, who mostly agree":
            columns["other_score"] = np.where(rng.random(40) < 0.9, scores, kind.draw(rng, np.full(40, mean)))
        if design == "rates of 10% and 100%":
            columns["sample_percent"] = np.repeat([10.0, 100.0], 20)
        parts.append(runs_on(np.full(40, DAYS - 1), f"{number:06}", **columns))
    store(lake, parts)
    found = lake.slice(end=LAST_DAY).agents().sort("agent")
    return covered(found["low"].to_numpy(), found["high"].to_numpy(), truth)


def _lake_of_movers(rng: Generator, kind: Scores) -> tuple[Numbers, Numbers]:
    volumes = np.exp(rng.uniform(np.log(5), np.log(500), MOVERS)).astype(int)
    volumes[:DROPS] = DROP_VOLUME
    return kind.usual_means(rng, MOVERS), volumes


@dataclass(frozen=True)
class Found:
    drops: float
    drops_by_size: float
    """The share of the drops that are among the three largest falls."""
    false_lakes: float


def movers_found(rng: Generator, kind: Scores, lakes: int) -> Found:
    outcomes = []
    for _ in range(lakes):
        means, volumes = _lake_of_movers(rng, kind)
        fallen = means - DROP * (np.arange(MOVERS) < DROPS)
        before, same, after = (draw_samples(rng, kind, each, volumes) for each in (means, means, fallen))
        largest = np.argsort(after.mean - before.mean)[:DROPS]
        outcomes.append(
            (
                real_moves(after, before)[:DROPS].mean(),
                np.mean(largest < DROPS),
                real_moves(same, before).any(),
            )
        )
    return Found(*np.mean(outcomes, axis=0))


def movers_found_in_a_lake(rng: Generator, kind: Scores, lake: Lake, lakes: int) -> float:
    """Each judge is one lake, since a filter narrows the movers that are tested together."""
    parts = []
    for number in range(lakes):
        means, volumes = _lake_of_movers(rng, kind)
        mover, is_after = np.tile(np.repeat(np.arange(MOVERS), volumes), 2), np.repeat([0, 1], volumes.sum())
        scores = kind.draw(rng, means[mover] - DROP * is_after * (mover < DROPS))
        runs = runs_on(is_after * (DAYS - 1), f"a{number}", score=scores, rubric=mover.astype(str))
        parts.append(runs.with_columns(judge=pl.lit(f"j{number}")))
    store(lake, parts)
    movers = pl.concat(lake.slice(end=LAST_DAY, judge=f"j{number}").movers() for number in range(lakes))
    return float(movers.filter(pl.col("rubric").cast(int) < DROPS)["is_significant"].sum()) / DROPS / lakes


def promised_drops_found(rng: Generator, kind: Scores, size: int, repeats: int) -> tuple[float, float]:
    """Give the drop that the rule form would promise among ten movers, and how often it is then found."""
    means = np.full(10, (max(kind.lowest, 0.7) + kind.highest) / 2)
    usual = draw_samples(rng, kind, means[:1], 100_000)
    (drop,) = detectable_drops(Samples(usual.mean, usual.spread, np.array([size], float)), len(means))
    found = 0
    for _ in range(repeats):
        scores = kind.draw(rng, np.repeat(means[:, None], size, axis=1))
        scores[0] *= rng.random(size) >= drop / means[0]
        found += real_moves(_summed(scores), draw_samples(rng, kind, means, size))[0]
    return drop, found / repeats


def _story(rng: Generator, kind: Scores, story: str, agent: str, runs: int) -> pl.DataFrame:
    days, began = rng.integers(0, DAYS, runs), rng.integers(25, 46)
    is_after = days >= began
    context = {
        f"field_{number}": rng.choice(values, runs, p=rng.dirichlet(np.full(values, 3)))
        for number, values in enumerate(rng.integers(2, 7, 20))
    }
    # Three of the irrelevant fields do matter to the score, but equally before and after.
    means = kind.usual_means(rng, 1) - 0.05 * sum(context[f"field_{number}"] == 0 for number in range(3))
    is_hit = rng.random(runs) < (np.where(is_after, 0.4, 0.1) if story == "more common" else 0.25)
    is_new = {
        "partial rollout": is_hit & is_after,
        "full rollout": is_after,
        "uniform drop, unrelated release": days >= rng.integers(1, DAYS),
    }.get(story, np.zeros(runs, bool))
    if story == "more common":
        means = means - 0.35 * is_hit
    else:
        means = means - is_after * (0.4 * is_hit if story in ("got worse", "partial rollout") else 0.15)
    is_pro = is_hit if story in ("got worse", "more common") else rng.random(runs) < 0.25
    context["tier"] = np.where(is_pro, "pro", rng.choice(["free", "team"], runs))
    return runs_on(
        days,
        agent,
        score=kind.draw(rng, means),
        version=np.where(is_new, "v2", "v1"),
        context=as_contexts(context),
    )


def explained_rightly(
    rng: Generator, kind: Scores, story: str, lake: Lake, lakes: int, runs: int = 1200
) -> float:
    """Each agent is one lake. Right is the planted cause first, or no cause where none was planted."""
    store(lake, [_story(rng, kind, story, f"a{number}", runs) for number in range(lakes)])
    views = (lake.slice(end=LAST_DAY, agent=f"a{number}", rubric="accuracy") for number in range(lakes))
    firsts = [next(view.explain().causes.select("field", "value").iter_rows(), None) for view in views]
    return firsts.count(CAUSES[story]) / lakes


def differences_covered(rng: Generator, kind: Scores, size: int, repeats: int) -> list[float]:
    """Give the paired and unpaired intervals' coverage, then how often each names a winner among equals."""
    means = np.repeat(kind.usual_means(rng, repeats)[:, None], size, axis=1)
    rates = []
    for truth in (-rng.uniform(0, 0.1, repeats), np.zeros(repeats)):
        production, candidate = kind.draw(rng, means), kind.draw(rng, means + truth[:, None])
        pairs = [paired_difference(row) for row in candidate - production]
        for found in (pairs, unpaired(_summed(candidate), _summed(production))):
            low, high = np.array([(each.low, each.high) for each in found]).T
            has_winner = [each.conclusion != "cannot tell yet" for each in found]
            rates.append(covered(low, high, truth) if truth.any() else float(np.mean(has_winner)))
    return rates


def judged_population(rng: Generator, kind: Scores, runs: int = 3000) -> tuple[Numbers, Numbers]:
    """Give a lenient judge's scores, and people's. The judge sees what they see 70% of the time."""
    mean = kind.usual_means(rng, 1)
    seen, own = (
        kind.draw(rng, np.repeat(mean, runs)),
        kind.draw(rng, np.repeat(np.minimum(mean + 0.1, kind.highest), runs)),
    )
    return np.where(rng.random(runs) < 0.7, seen, own), np.round(seen * 4) / 4


@dataclass(frozen=True)
class Estimates:
    coverage: float
    width: float
    width_alone: float


def estimates_from_draws(
    rng: Generator, judge: Numbers, people: Numbers, labels: int, draws: int
) -> Estimates:
    drawn = np.array([rng.choice(len(judge), labels, replace=False) for _ in range(draws)])
    alone, judged = _summed(people[drawn]), _summed(judge[drawn])
    covariance = (people[drawn] * judge[drawn]).mean(axis=1) - alone.mean * judged.mean
    low, high = people_would_give(alone, judged, covariance, _summed(judge[None])).interval()
    widths = np.mean(high - low), np.mean(np.diff(alone.interval(), axis=0))
    return Estimates(covered(low, high, people.mean()), *map(float, widths))


def estimates_covered(rng: Generator, kind: Scores, labels: int, populations: int) -> Estimates:
    found = [estimates_from_draws(rng, *judged_population(rng, kind), labels, 50) for _ in range(populations)]
    return Estimates(*np.mean([list(vars(each).values()) for each in found], axis=0))


def kappa_coverage(rng: Generator, kind: Scores, labels: int, repeats: int) -> float:
    def kappa(one: Numbers, other: Numbers) -> float:
        by_chance = one.var() + other.var() + (one.mean() - other.mean()) ** 2
        return float(1 - np.mean((one - other) ** 2) / by_chance) if by_chance else np.nan

    hits = []
    for _ in range(repeats):
        judge, people = judged_population(rng, kind)
        cells, counts = np.unique(np.column_stack([judge, people])[:labels], axis=0, return_counts=True)
        if not np.isnan(found := kappa(judge[:labels], people[:labels])):
            low, high = kappa_interval(found, np.column_stack([cells, counts]))
            hits.append(low <= kappa(judge, people) <= high)
    return float(np.mean(hits))


def _summed(scores: Numbers) -> Samples:
    return Samples(scores.mean(axis=1), scores.var(axis=1), np.full(len(scores), float(scores.shape[1])))


class Simulation:
    def __init__(self, size: float, folder: Path) -> None:
        self._size, self._folder, self._lakes = size, folder, 0
        self.rng = np.random.default_rng(0)

    def times(self, count: int) -> int:
        return max(round(count * self._size), 1)

    def new_lake(self) -> Lake:
        self._lakes += 1
        return Lake(self._folder / str(self._lakes))

    def intervals(self) -> None:
        sizes = (10, 20, 50, 100, 300)
        designs = ("two judges, who mostly agree", "rates of 10% and 100%")
        _print(
            ["Coverage", *(f"{size} scores" for size in sizes), *(f"In a lake: {each}" for each in designs)],
            lambda kind: [
                *(interval_coverage(self.rng, kind, size, self.times(20_000)) for size in sizes),
                *(
                    coverage_in_a_lake(self.rng, kind, each, self.new_lake(), self.times(2_000))
                    for each in designs
                ),
            ],
        )

    def movers(self) -> None:
        _print(
            [
                "Movers",
                "Drops found",
                "By size alone",
                "Unchanged lakes with a flag",
                "Drops found, in a lake",
            ],
            lambda kind: [
                *vars(movers_found(self.rng, kind, self.times(2_000))).values(),
                movers_found_in_a_lake(self.rng, kind, self.new_lake(), self.times(40)),
            ],
        )
        sizes = (30, 100, 1000)
        _print(
            ["Promised drop: found", *(f"{size} scores a week" for size in sizes)],
            lambda kind: [
                "{:.2f}: {:.0%}".format(*promised_drops_found(self.rng, kind, size, self.times(500)))
                for size in sizes
            ],
        )

    def explain(self) -> None:
        _print(
            ["Explained rightly, in a lake", *CAUSES],
            lambda kind: [
                explained_rightly(self.rng, kind, story, self.new_lake(), self.times(25)) for story in CAUSES
            ],
        )

    def candidates(self) -> None:
        for size in (10, 50, 200):
            _print(
                [
                    f"{size} requests",
                    "Covered, paired",
                    "Covered, unpaired",
                    "False winner, paired",
                    "False winner, unpaired",
                ],
                lambda kind, size=size: differences_covered(self.rng, kind, size, self.times(4_000)),
            )

    def people(self) -> None:
        def row(kind: Scores, labels: int) -> list[float]:
            found = estimates_covered(self.rng, kind, labels, self.times(100))
            return [
                found.coverage,
                found.width / found.width_alone,
                kappa_coverage(self.rng, kind, labels, self.times(500)),
            ]

        for labels in (20, 60):
            _print(
                [f"{labels} human grades", "Estimate covers", "Width, of the grades' alone", "Kappa covered"],
                lambda kind, labels=labels: row(kind, labels),
            )


def _print(headings: list[str], row: Callable[[Scores], Sequence[object]]) -> None:
    print_table(
        headings,
        (
            [kind.name, *(f"{cell:.1%}" if isinstance(cell, float) else cell for cell in row(kind))]
            for kind in KINDS
        ),
    )


if __name__ == "__main__":
    parts = ("intervals", "movers", "explain", "candidates", "people")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--size", type=float, default=1, help="multiplies the number of repeats")
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        with TemporaryDirectory() as folder:
            getattr(Simulation(arguments.size, Path(folder)), part)()
