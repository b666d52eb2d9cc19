import time
from datetime import timedelta

from pipelines.models import jobs
from pipelines.progress import Progress
from tests.support.grading import PRICE, assert_graded_once, column, set_up, wait_until
from tests.support.jobs import exit_code, grading_job
from tests.support.provider import Reply


def test_jobs_on_two_machines_pay_for_no_grading_twice(s3_lake, provider):
    provider.delay = 0.1
    set_up(s3_lake, provider.judge(price=PRICE), runs=30)
    with grading_job(s3_lake, machine="a") as first, grading_job(s3_lake, machine="b") as second:
        assert (exit_code(first), exit_code(second)) == (0, 0)
    assert_graded_once(s3_lake, 30)
    assert provider.calls == 30


def test_the_work_of_a_job_that_died_elsewhere_is_taken_over_after_its_lease(s3_lake, provider, monkeypatch):
    provider.script = lambda _: Reply(delay=120 if provider.calls > 3 else 0)
    set_up(s3_lake, provider.judge(price=PRICE), runs=8)
    with grading_job(s3_lake, "--concurrency", 2, machine="elsewhere"):
        wait_until(lambda: provider.in_flight == 2 and provider.calls == 5)
    provider.script = None
    assert s3_lake.grade().calls == 0
    monkeypatch.setattr(jobs, "LEASE", timedelta(0))
    assert s3_lake.grade().calls == 5
    assert_graded_once(s3_lake, 8)


class Messages(Progress, list):
    say = list.append


def test_an_outage_in_the_middle_of_a_job_loses_nothing(s3_lake, s3_proxy, provider):
    """Three times, S3 stores a commit without saying so, and then refuses everything."""
    said, outages, since = Messages(), [12, 6, 2], []

    def meddle(method, path, forward):
        if since and time.monotonic() - since[0] > 0.7:
            since.clear()
        if outages and provider.calls >= outages[-1] and method == "PUT" and "_commits" in path and not since:
            outages.pop()
            forward()
            since.append(time.monotonic())
        # Unlike a 503, the S3 client does not retry this by itself for a minute.
        return (403, {}, b"") if since else forward()

    set_up(s3_lake, provider.judge(price=PRICE), runs=12)
    s3_proxy.meddle = meddle
    result = s3_lake.grade(concurrency=3, progress=said)
    assert (result.completed, result.is_clean, outages) == (12, True, [])
    assert any("holds its results" in message for message in said)
    assert_graded_once(s3_lake, 12)
    assert provider.calls == s3_lake.spend(by=())["calls"].item() == 12
    assert column(s3_lake, "select sum(cost_usd)::decimal(4, 2)::text from gradings") == ["0.12"]
