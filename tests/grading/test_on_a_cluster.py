import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client
from distributed.diagnostics.plugin import SchedulerPlugin

from tests.support.cluster import dask_cluster, kill_worker
from tests.support.grading import PRICE, assert_graded_once, set_up, wait_until
from tests.support.provider import Reply, marks, prompt_of
from verdictlake import Lake, VerdictlakeError

WORKERS_KEY = "key-of-the-workers"


@pytest.fixture(scope="module")
def cluster():
    with dask_cluster(env={"OPENAI_API_KEY": WORKERS_KEY}) as client:
        yield client


class Tasks(SchedulerPlugin):
    """Keeps all that the scheduler was given to run, and where it ran."""

    name = "tasks"

    def __init__(self):
        self.sent, self.workers = b"", set()

    def start(self, scheduler):
        self.scheduler = scheduler

    def transition(self, key, start, finish, *_, **__):
        if finish == "processing":
            task = self.scheduler.tasks[key]
            self.sent += pickle.dumps(task.run_spec)
            self.workers.add(task.processing_on.address)


def test_a_cluster_gives_the_same_lake_with_keys_that_only_its_workers_read(
    lake, provider, cluster, cli, tmp_path
):
    provider.script = lambda request: marks(request, len(prompt_of(request)) % 3 / 2)
    local = Lake(tmp_path / "local")
    for each in (lake, local):
        set_up(each, provider.judge(price=PRICE), {"name": "done", "builtin": "completion"}, runs=20)
    cluster.register_plugin(Tasks())
    cli("grade", "--cluster", cluster.scheduler.address)
    tasks = cluster.cluster.scheduler.plugins["tasks"]
    cluster.unregister_scheduler_plugin("tasks")
    assert {headers["Authorization"] for headers in provider.headers} == {f"Bearer {WORKERS_KEY}"}
    assert len(tasks.workers) == 2
    assert b"Question r7?" in tasks.sent
    assert b"test-key" not in tasks.sent and WORKERS_KEY.encode() not in tasks.sent
    local.grade()
    query = """select run_id, judge, score, reasoning, status, prompt, reply, cost_usd
        from verdicts inner join gradings using (run_id, judge) order by all"""
    assert len(lake.sql(query)) == 40
    assert lake.sql(query).equals(local.sql(query))


def test_limits_hold_across_workers(lake, provider, cluster):
    provider.delay = 0.05
    set_up(lake, provider.judge(price=PRICE, max_tokens=100), runs=40)
    result = lake.grade(cluster=cluster, concurrency=3, max_cost=0.2)
    assert provider.most_in_flight <= 3
    assert 15 <= provider.calls == result.completed <= 20  # A call costs 0.01.


def test_a_rate_limit_that_one_worker_meets_holds_back_the_other(lake, provider, cluster):
    provider.script = lambda _: Reply(status=429) if provider.in_flight > 6 else Reply(delay=0.15)
    set_up(lake, provider.judge(), runs=60)
    assert lake.grade(cluster=cluster).completed == 60
    assert provider.calls < 60 * 2


def test_a_cluster_is_taken_in_place_of_its_client_and_a_wrong_one_is_explained(lake, provider, cluster):
    set_up(lake, provider.judge(), runs=1)
    with pytest.raises(VerdictlakeError, match="not a scheduler's address"):
        lake.grade(cluster=cluster.dashboard_link)
    worker = [*cluster.nthreads()][:1]
    cluster.run(lambda: sys.modules.update(verdictlake=None), workers=worker)
    try:
        with pytest.raises(VerdictlakeError, match=f"{worker[0]} lacks it"):
            lake.grade(cluster=cluster)
    finally:
        cluster.run(lambda: sys.modules.pop("verdictlake"), workers=worker)
    assert lake.grade(cluster=cluster.cluster).completed == 1


def test_a_killed_worker_loses_and_doubles_nothing(lake, provider, cluster):
    provider.script = lambda _: Reply(delay=2 if 4 < provider.calls <= 8 else 0)
    set_up(lake, provider.judge(price=PRICE), runs=24)
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(lake.grade, cluster=cluster, concurrency=4)
        wait_until(lambda: provider.calls >= 8 or job.done())
        kill_worker(cluster)
        assert job.result().is_clean
    assert_graded_once(lake, 24)
    assert provider.calls <= 24 + 4


@pytest.mark.parametrize("is_free", [True, False])
def test_a_cluster_whose_results_cannot_be_fetched_ends_the_job(lake, provider, cluster, is_free):
    async def lose_the_connection(*_):
        raise ConnectionResetError

    set_up(lake, {"name": "done", "builtin": "completion"} if is_free else provider.judge(), runs=3)
    with Client(cluster.scheduler.address, set_as_default=False) as cut_off:
        cut_off._gather_remote = lose_the_connection
        with pytest.raises(VerdictlakeError, match="its cluster was lost"):
            lake.grade(cluster=cut_off)
    assert lake.grade(cluster=cluster).completed == 3
