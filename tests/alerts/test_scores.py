import random
from datetime import UTC, datetime, timedelta

import pytest

from warehouse.snapshot import Snapshot


def test_an_alert_fires_on_the_crossing_and_again_only_after_a_recovery(job, lake):
    job.watch()
    assert not job([1] * 10)
    assert not job([0] * 4)  # 0.60 is not below 0.6.
    (alert,) = job([0])
    assert (alert.kind, alert.agent, alert.judge, alert.rubric) == ("score", "billing", "q", "accuracy")
    assert (alert.mean, alert.threshold, alert.n) == (0.5, 0.6, 10)
    assert job.said == [
        "Alert: billing: q scored accuracy 0.50 over its last 10 verdicts, below the threshold of 0.6."
    ]
    assert not job([0] * 3)
    assert not job([1] * 10)
    assert len(job([0] * 5)) == 1
    assert lake.sql("select count(*) from alerts").item() == 2


@pytest.mark.parametrize(("window", "zeros"), [(1, 1), (50, 21), (100, 41), ("all", 201)])
def test_the_window_is_the_judges_last_verdicts(job, window, zeros):
    job.watch(window=window)
    assert not job([1] * 300 + [0] * (zeros - 1))
    (alert,) = job([0])
    assert alert.n == (501 if window == "all" else window)


def test_alerts_are_those_of_a_plain_running_mean_however_jobs_cut_the_scores(job):
    chance, scores, was_below = random.Random(4), [1.0] * 250, False
    job.watch()(scores)
    expected, raised = [], []
    for _ in range(12):
        new = [float(chance.random() < 0.62) for _ in range(chance.randint(1, 14))]
        crosses = False
        for score in new:
            scores.append(score)
            is_below = sum(scores[-10:]) < 6
            crosses, was_below = crosses or (is_below and not was_below), is_below
        expected.append(int(crosses))
        raised.append(len(job(new)))
    assert raised == expected
    assert 2 < sum(expected) < 10


def test_a_dip_within_one_job_is_told_once_and_said_to_be_over(job):
    job.watch()([1] * 10)
    (alert,) = job(([0] * 6 + [1] * 10) * 5)
    assert alert.mean == 0.5
    assert alert.message.endswith("It has recovered since.")


def test_a_window_that_is_not_full_fires_only_once_nothing_could_lift_it(job):
    job.watch()
    assert not job([0] * 4)
    (alert,) = job([0])
    assert (alert.mean, alert.n) == (0, 5)


def test_failures_candidates_campaigns_and_pairs_do_not_count(job):
    job.watch()([1] * 6 + [0] * 4)
    job.store([0] * 10, run={"arm": "cheaper"})
    job.store([0] * 10, run={"campaign_id": "c1"})
    job.store([0] * 10, mode="pair")
    assert not job(["failed", "not_applicable"])
    (alert,) = job([0])
    assert (alert.mean, alert.n) == (0.5, 10)


def test_each_agent_and_rubric_has_its_own_window(job):
    job.watch()
    job.store([0] * 10)
    job.store([1] * 30, rubric="tone")
    job.store([0] * 10, judge="unwatched")
    raised = job([0.2] * 10, run={"agent": "search"})
    assert [(alert.agent, alert.rubric) for alert in raised] == [
        ("billing", "accuracy"),
        ("search", "accuracy"),
    ]


def test_a_rule_for_hard_cases_at_a_higher_rate_fakes_no_drop(job):
    job.watch()
    job.store([0.9] * 5, sample_percent=10)
    assert not job([0.1] * 5, sample_percent=100)  # The plain mean is 0.50, the weighted one 0.83.


def test_a_backfill_of_old_runs_raises_nothing_and_ends_no_alert(job):
    job.watch()([1] * 10)
    assert not job(([0] * 10 + [1] * 10) * 10, at=job.clock - timedelta(days=9))
    assert len(job([0] * 10)) == 1
    assert not job([1] * 50, at=job.clock - timedelta(days=5))
    assert not job([0])


def test_a_first_backfill_tells_only_of_how_things_stand(job):
    job.watch()
    job.store(([0] * 10 + [1] * 10) * 20)
    (alert,) = job(([1] * 10 + [0] * 10) * 20, run={"agent": "search"})
    assert (alert.agent, alert.mean) == ("search", 0)


def test_a_dip_of_today_is_told_even_by_the_first_job(job):
    assert len(job.watch()([1] * 10 + [0] * 6 + [1] * 10, at=datetime.now(UTC) - timedelta(hours=2))) == 1


def test_a_regrade_replaces_its_verdict_in_the_window(job):
    job.watch()([1] * 6 + [0] * 4)
    job.regrade(job.runs[-4:], [0] * 4)
    assert not job.finish().raised
    job.regrade(job.runs[:1], [0])
    assert [alert.mean for alert in job.finish().raised] == [0.5]


def test_a_run_dated_in_the_future_does_not_hold_the_window(job):
    job.watch(window=1)([1], at=datetime(2099, 1, 1, tzinfo=UTC))
    assert len(job([0], at=datetime.now(UTC))) == 1


def test_a_mean_just_under_the_threshold_is_not_worded_as_equal_to_it(job):
    (alert,) = job.watch(window=1)([0.598])
    assert "0.598 in its last verdict, below the threshold of 0.6" in alert.message


def test_an_alert_leads_to_its_runs_worst_first(job, lake):
    job.watch()([0.1] + [1] * 20)
    (alert,) = job([0.3, 0, 0.2, 0.25, 0.35, 0.4])
    runs = lake.alert_runs(alert.alert_id)
    assert runs["score"].to_list() == [0, 0.2, 0.25, 0.3, 0.35, 0.4, 1, 1, 1, 1]
    assert runs["run_id"][0] == job.runs[1].run_id


def test_with_nothing_new_no_verdict_is_read_and_nothing_is_written(job, lake, webhook, monkeypatch):
    job.watch(drift=True)([0] * 10)
    before, opened, files = lake.store.snapshot().commit.number, set(), Snapshot.files
    monkeypatch.setattr(Snapshot, "files", lambda self, table: opened.add(table.name) or files(self, table))
    assert not job.finish().raised
    assert opened == {"alert_cursor", "alerts", "notices"}
    assert lake.store.snapshot().commit.number == before


def test_a_judge_that_keeps_failing_alerts_once_until_it_recovers(job):
    assert not job([1] * 20 + ["failed"] * 4)
    (alert,) = job(["failed"])
    assert alert.message.startswith("q failed to grade 5 of its last 10 runs.")
    assert not job(["failed"] * 10)
    assert not job([1] * 6)
    assert not job(["failed"] * 5)
    assert not job([1] * 10)
    assert [alert.kind for alert in job(["failed"] * 5)] == ["judge_failing"]


def test_a_new_judge_that_only_fails_alerts_at_its_third_run(job):
    assert not job(["failed"] * 2)
    assert len(job(["failed"])) == 1


def test_a_few_hopeless_runs_that_are_tried_again_are_no_failing_judge(job):
    job.store(["failed"] * 5)
    hopeless = job.runs
    assert not job([1] * 30)
    job.regrade(hopeless, ["failed"] * 5)
    assert not job.finish().raised
