"""Random lakes, whose figures are also worked out one verdict at a time."""

import random
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta

import pytest

from tests.support.rows import a_run, a_verdict, store_runs, store_verdicts
from warehouse import zones
from warehouse.tables.people import HUMAN_GRADES

RUBRICS = {"q": ["accuracy", "tone"], "second": ["accuracy"], "numbers": ["figures"]}
# Each zone's clocks change on the day given, by an hour, by half an hour, at midnight, or by a whole day.
CLOCK_CHANGES = [
    ("America/Los_Angeles", date(2026, 11, 1)),
    ("Europe/Paris", date(2026, 3, 29)),
    ("Australia/Lord_Howe", date(2026, 10, 4)),
    ("America/Santiago", date(2026, 9, 6)),
    ("America/Havana", date(2026, 11, 1)),
    ("Pacific/Apia", date(2011, 12, 30)),
]


def random_start(rng, zone, around):
    midnight = datetime.combine(around + timedelta(rng.randint(-9, 5)), time(), zone).astimezone(UTC)
    return midnight + rng.choice([timedelta(), -timedelta(microseconds=1), timedelta(rng.random())])


def fill(lake, rng, zone, around):
    """Store runs, grade them twice over, and give what should stand."""
    runs = [
        a_run(
            random_start(rng, zone, around),
            agent=rng.choice(["billing", "search"]),
            arm=rng.choice(["production"] * 5 + ["candidate"]),
            campaign_id=rng.choice([None] * 9 + ["c"]),
        )
        for _ in range(300)
    ]
    store_runs(lake, runs)
    grades = [{"run_id": run.run_id, "reviewer": "ada", "stars": 1} for run in runs]
    lake.store.write(lambda change: change.append(HUMAN_GRADES, grades))
    standing = {}
    for attempt in range(2):
        verdicts = []
        for run, judge in ((run, judge) for run in runs for judge in RUBRICS if rng.random() < 0.5):
            mode, has_failed = rng.choice(["single"] * 9 + ["pair"]), rng.random() < 0.15
            key = (run.run_id, judge, mode)
            rate = rng.choice([10, 10, 25, 100, None]) if key not in standing else standing[key][0]["rate"]
            scores = {
                rubric: "failed" if has_failed else rng.choice([0.0, 1.0, rng.random(), "not_applicable"])
                for rubric in RUBRICS[judge]
            }
            fields = {"judge": judge, "mode": mode, "grading_id": f"{key}{attempt}"}
            fields["sample_percent"] = None if key in standing else rate
            verdicts += [a_verdict(run, score, rubric=rubric, **fields) for rubric, score in scores.items()]
            if not (has_failed and key in standing):
                facts = {"run": run, "agent": run.agent, "judge": judge, "mode": mode, "rate": rate}
                standing[key] = [facts | {"rubric": name, "score": score} for name, score in scores.items()]
        store_verdicts(lake, verdicts)
    return [
        row
        for rows in standing.values()
        for row in rows
        if (row["run"].arm, row["run"].campaign_id, row["mode"]) == ("production", None, "single")
        and row["rate"]
    ]


def grouped(rows, *keys):
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def scored(rows):
    return [row for row in rows if isinstance(row["score"], float)]


def mean(rows):
    total = 0
    for sample in grouped(scored(rows), "judge", "agent").values():
        weights = sum(1 / row["rate"] for row in sample)
        total += len(sample) * sum(row["score"] / row["rate"] for row in sample) / weights
    return pytest.approx(total / len(scored(rows))) if scored(rows) else None


def count(rows, outcome):
    return sum(row["score"] == outcome for row in rows)


def keyed(frame, keys, values):
    return {row[: len(keys)]: row[len(keys) :] for row in frame.select(*keys, *values).rows()}


def check(view, current, previous):
    assert keyed(view.daily(), ["day", "rubric"], ["mean", "n"]) == {
        key: (mean(rows), len(rows)) for key, rows in grouped(scored(current), "day", "rubric").items()
    }
    evaluators = view.evaluators().filter(
        view.evaluators().select("n", "failed", "not_applicable").sum_horizontal() > 0
    )
    assert keyed(evaluators, ["judge", "rubric"], ["mean", "n", "failed", "not_applicable"]) == {
        key: (mean(rows), len(scored(rows)), count(rows, "failed"), count(rows, "not_applicable"))
        for key, rows in grouped(current, "judge", "rubric").items()
    }
    before = grouped(scored(previous), "agent", "rubric")
    assert keyed(view.movers(), ["agent", "rubric"], ["mean", "n", "previous_mean", "previous_n"]) == {
        key: (mean(rows), len(rows), mean(before[key]), len(before[key]))
        for key, rows in grouped(scored(current), "agent", "rubric").items()
        if key in before
    }
    means = {rubric: mean(rows) for (rubric,), rows in grouped(scored(current), "rubric").items()}
    weakest = min(sorted(means), key=lambda rubric: round(means[rubric].expected, 12), default=None)
    assert view.tiles().row(0)[:8] == (
        len({row["run"].run_id for row in current}),
        len(scored(current)),
        len({(row["run"].run_id, row["judge"]) for row in current if row["score"] == "failed"}),
        count(current, "not_applicable"),
        len(grouped(current, "agent")),
        len(grouped(current, "judge")),
        weakest,
        means.get(weakest),
    )


@pytest.mark.parametrize(("changing_zone", "around"), CLOCK_CHANGES)
def test_every_figure_agrees_with_plain_python(lake, changing_zone, around):
    rng = random.Random(changing_zone)
    trend = fill(lake, rng, zones.zone(changing_zone), around)
    for tz in (changing_zone, changing_zone, "UTC", "Asia/Kathmandu"):
        days, end = rng.choice([1, 3, 7]), around + timedelta(rng.randint(0, 3))
        options = {"agent": "billing", "rubric": "accuracy", "judge": "q"}
        filters = {key: name for key, name in options.items() if rng.random() < 0.25}
        rows = [
            row | {"day": row["run"].started_at.astimezone(zones.zone(tz)).date()}
            for row in trend
            if row.items() >= filters.items()
        ]
        current, previous = (
            [row for row in rows if (end - row["day"]).days // days == back] for back in (0, 1)
        )
        check(lake.slice(f"{days}d", end, tz, **filters), current, previous)
