import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.rows import a_run, a_verdict, store_runs, store_verdicts


@pytest.mark.parametrize("seed", range(4))
def test_best_and_worst_are_those_of_a_full_sort_after_regrades_and_deletions(lake, seed):
    chance, first = random.Random(seed), datetime(2026, 1, 1, tzinfo=UTC)
    runs = [
        a_run(
            first + timedelta(hours=6 * chance.randrange(100)), arm=chance.choice(["production"] * 4 + ["b"])
        )
        for _ in range(120)
    ]
    store_runs(lake, runs)
    scores = {}
    for _ in range(5):
        graded = {
            (run.run_id, chance.choice("pq")): chance.randrange(11) / 10 for run in chance.sample(runs, 60)
        }
        by_id = {run.run_id: run for run in runs}
        store_verdicts(
            lake, [a_verdict(by_id[id], score, judge=judge) for (id, judge), score in graded.items()]
        )
        scores |= graded
    lake.delete(run=[run.run_id for run in runs[:30]])

    agent = lake.agent("billing")
    for sign, find in ((1, agent.worst), (-1, agent.best)):
        ranked = sorted(
            (min(sign * score for score in own), -run.started_at.timestamp(), run.run_id)
            for run in runs[30:]
            if run.arm == "production" and (own := [v for (id, _), v in scores.items() if id == run.run_id])
        )
        for limit in (1, 5, 30, 500):
            assert find("accuracy", limit)["run_id"].to_list() == [id for *_, id in ranked[:limit]]
