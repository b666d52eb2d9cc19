from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from benchmarks import drift
from tests.support.rows import add_verdicts


@pytest.fixture
def chance():
    return np.random.default_rng(6)


def passes(chance, rate, count):
    return drift.pass_fail(rate)(chance, count).tolist()


@pytest.mark.parametrize("shape", drift.SHAPES)
def test_false_alarms_are_no_more_common_than_asked(chance, shape):
    assert drift.false_alarms_in_1000(chance, drift.SHAPES[shape][0], series=30) <= 1


def test_a_fall_from_80_to_50_percent_is_caught_within_a_median_of_20_verdicts(chance):
    assert drift.median_delay(chance, (drift.pass_fail(0.8), drift.pass_fail(0.5)), 300, trials=600) <= 20


@pytest.mark.parametrize(("series", "verdicts_a_day"), [(1, 10), (6, 600)])
def test_by_default_a_lake_of_any_volume_has_at_most_one_false_alarm_in_90_days(
    chance, series, verdicts_a_day
):
    assert drift.false_alarms_in_90_days(chance, series, verdicts_a_day, lakes=8) <= 1


def test_the_rates_hold_through_a_real_lake(chance, lake):
    false_alarms, caught = drift.in_a_real_lake(lake, chance, agents=60, jobs=4, per_job=100)
    assert false_alarms <= 1
    assert caught >= 0.4  # A median of 20 is a half, and 60 agents give it to within 0.13.


def test_drift_is_on_with_no_config_and_one_fall_is_one_alert(job, chance, lake):
    assert not job(passes(chance, 0.9, 400))
    fell_at = job.clock
    (alert,) = job(passes(chance, 0.4, 300))
    assert (alert.kind, alert.agent, alert.rubric, alert.threshold) == ("drift", "billing", "accuracy", None)
    assert (alert.previous_mean, alert.mean) == pytest.approx((0.9, 0.4), abs=0.1)
    assert abs(alert.first_run_at - fell_at) < timedelta(minutes=10)
    assert lake.alert_runs(alert.alert_id, limit=500)["score"].mean() == pytest.approx(alert.mean)
    assert not job(passes(chance, 0.4, 200))


def test_it_can_be_turned_off(job, lake):
    lake.apply({"drift": {"enabled": False}})
    assert not job([1] * 200 + [0] * 100)


def test_a_rise_equal_scores_and_one_bad_run_are_no_drift(job, lake):
    lake.apply({"drift": {"false_alarm_every": 100}})
    job.store([0.2] * 100 + [0.9] * 100, rubric="rising")
    assert not job([1] * 600 + [0] + [1] * 20)


def test_an_edited_judge_or_rate_is_no_drift(job):
    job([0.9] * 200, judge_version="a")
    job.store([0.3] * 100, judge_version="b")
    assert not job([0.3] * 100, judge_version="a", sample_percent=25)


def test_picking_and_regrading_bad_runs_is_no_drift(job):
    job([1, 1, 1, 0] * 100)
    job.regrade(job.runs[3::4], [0] * 100)
    assert not job([0] * 100, sample_percent=None, is_picked=True)


def test_a_backfill_raises_no_drift_for_what_is_over(job):
    assert not job([1] * 200 + [0] * 50 + [1] * 400)
    assert not job([0] * 200, at=job.clock - timedelta(days=10))


def test_a_backfill_that_ends_in_a_fall_says_so_once(job):
    (alert,) = job([1] * 200 + [0] * 50 + [1] * 400 + [0.1] * 80)
    assert (alert.mean, alert.n) == (pytest.approx(0.1), 80)


def test_a_file_sorted_by_score_with_no_times_is_no_drift(job, lake):
    add_verdicts(lake, [1] * 200 + [0] * 200, at=datetime.now(UTC))
    assert not job.finish().raised
