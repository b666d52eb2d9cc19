"""A long list is ranked from its latest days where they settle its order, and counted from stored sums."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.support.rows import a_run, a_verdict, add_verdicts, store_runs, store_verdicts
from verdictlake.api.run_list import RunList
from warehouse.figures import ranking

END = date(2026, 12, 31)


@pytest.mark.parametrize("seed", range(2))
def test_a_list_is_in_the_order_of_a_full_sort(lake, monkeypatch, seed):
    monkeypatch.setattr(ranking, "_FEW_VERDICTS", 0)
    rng, last = random.Random(seed), datetime(2026, 12, 31, 18, tzinfo=UTC)
    runs = [
        a_run(last - timedelta(hours=6 * rng.randrange(160)), arm=rng.choice(["production"] * 4 + ["b"]))
        for _ in range(400)
    ]
    store_runs(lake, runs)

    def score(run):
        # In one lake only old runs reach the ends of the scale, so the latest days settle nothing.
        is_mild = seed and last - run.started_at < timedelta(20)
        return rng.choice([0.25, 0.5, "not_applicable"] if is_mild else [0.0, 0.5, 1.0, "not_applicable"])

    scores = {run.run_id: {judge: score(run) for judge in "pq"} for run in runs}
    rates = {run.run_id: rng.choice([100, None]) for run in runs}
    store_verdicts(
        lake,
        [
            a_verdict(run, value, judge=judge, sample_percent=rates[run.run_id])
            for run in runs
            for judge, value in scores[run.run_id].items()
        ],
    )
    for tz, judge, arm in [
        ("UTC", None, "production"),
        ("Asia/Tokyo", "q", "production"),
        ("UTC", None, None),
    ]:
        view = lake.slice("30d", END, tz, judge=judge)
        listed = [
            run
            for run in runs
            if view.window.start <= run.started_at < view.window.stop and arm in (None, run.arm)
        ]
        for sort, sign in (("worst", 1), ("best", -1), ("newest", 0)):

            def place(run, sign=sign, judge=judge):
                own = [v for name, v in scores[run.run_id].items() if judge in (None, name)]
                lowest = min((each for each in own if each != "not_applicable"), default=None)
                return sign and (9 if lowest is None else sign * lowest), last - run.started_at, run.run_id

            order = [run.run_id for run in sorted(listed, key=place)]
            pages = RunList(lake.store.snapshot(), view, sort=sort, arm=arm)
            for limit, offset in ((3, 0), (20, 3), (500, 23)):
                assert pages.rows(limit, offset)["run_id"].to_list() == order[offset : offset + limit]
            assert RunList(lake.store.snapshot(), view, sort=sort, arm=arm).count() == len(order)


def test_viewers_who_share_a_list_each_get_their_whole_page(lake, monkeypatch):
    monkeypatch.setattr(ranking, "_RANKED_AT_ONCE", 2)
    add_verdicts(lake, [0.5] * 20)
    rank_all = ranking.Ranking._rank_all

    def rank_the_short_page_in_between(self, needed):
        time.sleep(0.3 * (needed == 1))
        total = rank_all(self, needed)
        time.sleep(0.6 * (needed == 20))
        return total

    monkeypatch.setattr(ranking.Ranking, "_rank_all", rank_the_short_page_in_between)
    with ThreadPoolExecutor(2) as viewers:
        pages = viewers.map(RunList(lake.store.snapshot(), None).rows, [1, 20])
    assert [len(page) for page in pages] == [1, 20]
