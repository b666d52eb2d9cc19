import random
import signal
import time

import pytest

from tests.support.grading import (
    PRICE,
    add_runs,
    asked_runs,
    assert_graded_once,
    column,
    set_up,
    wait_until,
)
from tests.support.jobs import exit_code, grading_job, send
from tests.support.provider import Reply

AT_ONCE = 4


def interrupt(lake, provider, number, rng):
    """Signal a job at a seeded point: as it starts, among its calls, or as it winds up."""
    waiting = column(lake, "select count(*) from runs")[0] - len(asked_runs(provider))
    calls = provider.calls + rng.choice([0, 1, rng.randint(1, waiting), rng.randint(1, waiting), waiting])
    with grading_job(lake, "--concurrency", AT_ONCE) as job:
        wait_until(lambda: provider.calls >= calls or not job.is_alive())
        time.sleep(rng.uniform(0, rng.choice([0.03, 0.5])))
        send(job, number)
        return exit_code(job)


def test_after_each_kill_the_next_job_pays_again_only_for_calls_in_flight(lake, provider):
    rng, kills = random.Random(1), 14
    provider.delay = 0.02
    set_up(lake, provider.judge(price=PRICE, max_tokens=100))
    for kill in range(kills):
        add_runs(lake, 12, f"k{kill}_")
        stored, before = lake.spend(by=())["calls"].item(), provider.calls
        interrupt(lake, provider, signal.SIGKILL, rng)
        assert (provider.calls - before) - (lake.spend(by=())["calls"].item() - stored) <= AT_ONCE
    assert lake.grade().is_clean
    assert_graded_once(lake, 12 * kills)
    assert lake.spend(by=())["calls"].item() == 12 * kills  # No answer that was stored was asked for again.


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_job_that_is_told_to_stop_keeps_every_answer(lake, provider, number):
    rng, provider.delay = random.Random(number), 0.1
    set_up(lake, provider.judge(price=PRICE, max_tokens=100))
    for stop in range(4):
        add_runs(lake, 12, f"s{stop}_")
        assert interrupt(lake, provider, number, rng) in (0, 128 + number, -number)
        assert column(lake, "select status from gradings") == ["completed"] * provider.calls
    lake.grade()
    assert_graded_once(lake, 48)
    assert provider.calls == 48


def test_another_process_sees_work_queued_and_running_and_takes_it_over_at_once(lake, provider):
    provider.script = lambda _: Reply(delay=120 if provider.calls > 3 else 0)
    set_up(lake, provider.judge(), runs=10)
    states = "select status, count(*) from gradings group by all order by all"
    with grading_job(lake, "--concurrency", 2):
        wait_until(lambda: lake.sql(states).rows() == [("completed", 3), ("queued", 5), ("running", 2)])
        assert lake.grade().completed == 0
    provider.script = None
    assert lake.grade().completed == 7
    assert_graded_once(lake, 10)


def test_jobs_that_overlap_grade_each_run_once_beside_ingest_and_compact(lake, provider, tmp_path):
    provider.delay = 0.05
    set_up(lake, provider.judge(price=PRICE), runs=280)  # More than one job claims at a time.
    (log := tmp_path / "late.jsonl").write_text('{"input": "Question late?", "output": "Yes."}\n')
    with grading_job(lake) as first, grading_job(lake) as second:
        wait_until(lambda: provider.calls)
        lake.ingest(log)
        lake.compact()
        assert lake.slice(end="2026-12-01").tiles()["failed"].item() == 0
        assert (exit_code(first), exit_code(second)) == (0, 0)
    lake.grade()
    assert_graded_once(lake, 281)
    assert provider.calls == 281


def test_worker_processes_keep_their_answers_when_the_whole_group_is_told_to_stop(lake, provider):
    provider.delay = 0.2
    set_up(lake, provider.judge(), runs=320)  # Enough to be worth workers.
    with grading_job(lake, "--concurrency", 8) as job:
        wait_until(lambda: provider.calls > 10)
        send(job, signal.SIGTERM)
        assert exit_code(job) == 128 + signal.SIGTERM
    assert column(lake, "select status from gradings") == ["completed"] * provider.calls
