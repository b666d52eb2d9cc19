"""Simulates drift alerts: how often they cry wolf, and how soon they see a real fall.

Every series starts with no baseline, as it does in a new lake. All scores are synthetic and seeded. The first
tables call the function that a job calls. The last one stores verdicts in a real lake and counts its alerts.
"""

import argparse
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from benchmarks.harness import print_table, scratch
from pipelines.alerts import after_job
from verdictlake import Lake
from warehouse.statistics.drift import Detector, Scores, watch_lake
from warehouse.verdicts import record_verdicts

Draw = Callable[[Generator, int], Scores]

DEFAULT_PERIOD = timedelta(days=90)
START = np.datetime64("2026-01-01", "us")
DAY = np.timedelta64(86_400_000_000, "us")


def pass_fail(rate: float) -> Draw:
    return lambda random, count: (random.random(count) < rate).astype(float)


def graded(mean: float) -> Draw:
    """Points out of ten, with a standard deviation near 0.15."""
    return lambda random, count: np.round(random.beta(8 * mean, 8 * (1 - mean), count), 1)


# Each shape of scores, before and after a fall.
SHAPES = {
    "pass/fail, 0.8 (falls to 0.5)": (pass_fail(0.8), pass_fail(0.5)),
    "graded, 0.75 (falls to 0.6)": (graded(0.75), graded(0.6)),
    "nearly always 1, 0.98 (falls to 0.8)": (pass_fail(0.98), pass_fail(0.8)),
    "pass/fail, 0.3 (falls to 0.1)": (pass_fail(0.3), pass_fail(0.1)),
}


def false_alarms_in_1000(random: Generator, draw: Draw, series: int, length: int = 5_000) -> float:
    new = {each: (np.full(length, START), draw(random, length)) for each in range(series)}
    return sum(map(len, watch_lake({}, new, 1_000).values())) * 1_000 / (series * length)


def threshold_alarms_in_1000(random: Generator, draw: Draw, length: int) -> float:
    """The same for the usual alternative: the mean of the last 10 crosses below 0.6."""
    is_below = np.convolve(draw(random, length), np.ones(10), "valid").round(9) < 6
    return float(np.sum(is_below[1:] & ~is_below[:-1])) * 1_000 / length


def median_delay(
    random: Generator,
    shape: tuple[Draw, Draw],
    learnt: int,
    trials: int,
    every: int | timedelta = 1_000,
    gap: np.timedelta64 = DAY,
) -> float:
    """Count verdicts from a fall to its alarm. Trials with an earlier false alarm, or no alarm, count too."""
    before, after = shape
    times = START + gap * np.arange(learnt + 500)
    delays = []
    for _ in range(trials):
        detectors: dict[int, Detector] = {}
        watch_lake(detectors, {0: (times[:learnt], before(random, learnt))}, every)
        falls = watch_lake(detectors, {0: (times[learnt:], after(random, 500))}, every)[0]
        delays.append(500 - falls[0].later if falls else np.inf)
    return float(np.median(delays))


def false_alarms_in_90_days(random: Generator, series: int, verdicts_a_day: int, lakes: int) -> float:
    """Run lakes of mixed shapes and uneven volumes for 360 days each, with a job every six days."""
    draws = [before for before, _ in SHAPES.values()]
    alarms = 0
    for lake in range(lakes):
        detectors: dict[int, Detector] = {}
        shares = random.dirichlet(np.ones(series))
        for day in range(0, 360, 6):
            new = {
                place: (
                    START + DAY * (day + 6 * np.sort(random.random(count))),
                    draws[(lake + place) % len(draws)](random, count),
                )
                for place, count in enumerate(random.poisson(verdicts_a_day * shares * 6))
                if count
            }
            alarms += sum(map(len, watch_lake(detectors, new, DEFAULT_PERIOD).values()))
    return alarms / (lakes * 4)


def in_a_real_lake(
    lake: Lake, random: Generator, agents: int, jobs: int, per_job: int
) -> tuple[float, float]:
    """Give false alarms in 1,000 verdicts, and the share of falls from 0.8 to 0.5 caught within 20."""
    lake.apply({"drift": {"false_alarm_every": 1_000}})
    stored = 0

    def job(pass_rate: float, count: int) -> int:
        nonlocal stored
        places = np.arange(stored, stored := stored + count * agents)
        first = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=30)
        runs = pa.table(
            {
                "run_id": places.astype(str),
                "agent": (places % agents).astype(str),
                "arm": pa.repeat("production", len(places)),
                "campaign_id": pa.nulls(len(places), pa.string()),
                "started_at": [first + timedelta(seconds=int(place)) for place in places],
            }
        )
        same = {"judge": "q", "rubric": "correct", "outcome": "scored", "sample_percent": 100}
        verdicts = pa.table(
            {"run_id": runs["run_id"], "score": pass_fail(pass_rate)(random, len(places))}
            | {name: pa.repeat(value, len(places)) for name, value in same.items()}
        )
        lake.store.write(lambda change: record_verdicts(change, verdicts, runs))
        return len(after_job(lake.store).raised)

    false_alarms = sum(job(0.8, per_job) for _ in range(jobs)) * 1_000 / stored
    return false_alarms, job(0.5, 20) / agents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1_000)
    trials = parser.parse_args().trials
    random = np.random.default_rng(2027)

    print("Set to one false alarm in 1,000 verdicts.\n")
    learnt = (100, 300, 1_000)
    print_table(
        ["Scores", "False alarms in 1,000", "The same, for last 10 below 0.6"]
        + [f"Median delay after {count:,} verdicts" for count in learnt],
        [
            [
                name,
                f"{false_alarms_in_1000(random, shape[0], trials):.2f}",
                f"{threshold_alarms_in_1000(random, shape[0], trials * 1_000):.2f}",
                *(f"{median_delay(random, shape, count, trials):.0f}" for count in learnt),
            ]
            for name, shape in SHAPES.items()
        ],
    )

    print("\nThe default: one false alarm in 90 days for the whole lake.\n")
    rows = []
    for series, volume in [(1, 10), (1, 1_000), (12, 100), (12, 5_000), (60, 1_000)]:
        false_alarms = false_alarms_in_90_days(random, series, volume, max(trials // (10 + 2 * series), 4))
        # One series of average volume, with its share of the lake's false alarms.
        share, gap = DEFAULT_PERIOD * series, DAY * series // volume
        delay = median_delay(random, (pass_fail(0.8), pass_fail(0.5)), 1_000, trials, share, gap)
        rows.append([series, f"{volume:,}", f"{false_alarms:.2f}", f"{delay:.0f}"])
    print_table(["Series", "Verdicts a day", "False alarms in 90 days", "Median delay, 0.8 to 0.5"], rows)

    print("\nIn a real lake, set to one in 1,000 verdicts: 20 jobs of 50 verdicts an agent, then a fall.\n")
    agents = trials // 2
    false_alarms, caught = in_a_real_lake(Lake(scratch("drift")), random, agents, jobs=20, per_job=50)
    print_table(
        ["Agents", "False alarms in 1,000", "Falls from 0.8 to 0.5 caught within 20 verdicts"],
        [[agents, f"{false_alarms:.2f}", f"{caught:.0%}"]],
    )


if __name__ == "__main__":
    main()
