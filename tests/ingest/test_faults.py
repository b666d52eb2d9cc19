"""A killed job, a full disk, two jobs at once, workers, a cluster and S3: always the same, whole lake."""

import gzip
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psutil
import pytest

import verdictlake
from pipelines.progress import Progress
from tests.support import s3
from tests.support.cluster import dask_cluster, kill_worker
from tests.support.log_shapes import SHAPES, Chat
from tests.support.logs import column, lines, run, write
from warehouse.s3 import Bucket

RUNS = 150
PART_BYTES = 8_000
SMALL_PARTS = ("pipelines.ingest.feed.PART_BYTES", "pipelines.ingest.json_text.PART_BYTES")


@pytest.fixture(autouse=True)
def _many_tasks_and_commits(monkeypatch):
    for name in SMALL_PARTS:
        monkeypatch.setattr(name, PART_BYTES)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """Runs with ids, equal rows with none, a bad line, and traces whose lines are far apart."""
    folder = tmp_path_factory.mktemp("logs")
    write(folder / "own.jsonl", [*(run(number, output="Yes. " * 100) for number in range(90)), {"x": 1}])
    write(folder / "nameless.jsonl", [{"input": "Again? " * 100}] * 40)
    traces = [SHAPES["langsmith"](Chat(f"t{n}", "Where?", "Here.", [("get", {}, "ok")])) for n in range(20)]
    write(folder / "traces.jsonl", [record for records in zip(*traces, strict=True) for record in records])
    return folder


def contents(lake):
    runs = "select run_id, agent, started_at, status, input, output, input_tokens, steps from runs order by 1"
    return lake.sql(runs).rows(), lake.sql("select file, line, reason from rejects").rows()


@pytest.fixture(scope="module")
def expected(logs, tmp_path_factory):
    lake = verdictlake.Lake(tmp_path_factory.mktemp("expected") / "lake")
    assert lake.ingest(logs).added == RUNS
    return contents(lake)


@pytest.mark.parametrize("workers", [1, 2])
def test_many_tasks_and_commits_give_the_lake_of_one(lake, logs, expected, workers):
    assert lake.ingest(logs, workers=workers).added == RUNS
    assert lake.store.snapshot().commit.number > 1
    assert contents(lake) == expected


KILLED = """
import os, signal, sys
from importlib import import_module
import verdictlake
from pipelines.ingest import feed, json_text

lake, logs, part_bytes, owner, name, fatal_call = sys.argv[1:]
feed.PART_BYTES = json_text.PART_BYTES = int(part_bytes)
module, _, attribute = owner.partition(":")
holder = getattr(import_module(module), attribute) if attribute else import_module(module)
real, calls = getattr(holder, name), iter(range(1, 10**6))

def then_die(*arguments, **options):
    result = real(*arguments, **options)
    if next(calls) == int(fatal_call):
        os.kill(os.getpid(), signal.SIGKILL)
    return result

setattr(holder, name, then_die)
verdictlake.Lake(lake).ingest(logs, workers=1)
"""


@pytest.mark.parametrize(
    "moment",
    [
        ("pipelines.ingest.job", "stage_chunks", 11),
        ("warehouse.commits", "claim", 2),
        ("warehouse.delta:DeltaLogs", "_publish_table", 1),
    ],
    ids=["between commits", "before a commit is published", "between two tables"],
)
def test_a_killed_job_leaves_a_whole_lake_and_the_next_finishes(lake, logs, expected, moment):
    done = subprocess.run([sys.executable, "-c", KILLED, *map(str, (lake.path, logs, PART_BYTES, *moment))])
    assert done.returncode == -signal.SIGKILL
    stored = column(lake, "run_id")
    assert 0 < len(stored) == len(set(stored)) < RUNS
    assert lake.ingest(logs, workers=1).added == RUNS - len(stored)
    assert contents(lake) == expected


def test_a_disk_that_takes_no_more_is_said_and_loses_nothing(lake, cli, tmp_path):
    import resource

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    lake.ingest(write(tmp_path / "first.jsonl", [run(0)]))
    log = write(tmp_path / "large.jsonl", [run(1, output=os.urandom(100_000).hex())])
    assert "The lake is whole" in cli("ingest", log, preexec_fn=limit_files, exit_code=2).stderr
    assert column(lake, "run_id") == ["r0"]
    assert lake.ingest(log).added == 1


def test_two_jobs_at_once_store_each_run_once(lake, logs, expected):
    with ThreadPoolExecutor() as threads:
        jobs = [threads.submit(verdictlake.Lake(lake.path).ingest, logs, workers=1) for _ in range(2)]
    assert sum(job.result().added for job in jobs) == RUNS
    assert contents(lake) == expected


class Once(Progress):
    """Does something when the first task is done."""

    def __init__(self, action):
        self.actions = [action]

    def update(self, *_):
        while self.actions:
            self.actions.pop()()


def test_a_local_worker_that_dies_is_said_and_the_next_job_finishes(lake, logs, expected):
    def kill():
        (worker,) = [each for each in psutil.Process().children() if "popen_loky" in " ".join(each.cmdline())]
        worker.kill()

    with pytest.raises(verdictlake.VerdictlakeError, match="A worker died"):
        lake.ingest(logs, workers=2, progress=Once(kill))
    lake.ingest(logs, workers=1)
    assert contents(lake) == expected


def test_a_cluster_gives_the_same_lake_even_if_a_worker_is_killed(lake, cli, logs, expected, tmp_path):
    with dask_cluster() as client:
        cli("ingest", logs, "--cluster", client.scheduler.address, exit_code=1)
        assert contents(lake) == expected
        other, before = verdictlake.Lake(tmp_path / "other"), set(client.run(os.getpid).values())
        assert other.ingest(logs, cluster=client, progress=Once(lambda: kill_worker(client))).added == RUNS
        assert contents(other) == expected
        assert sum(map(psutil.pid_exists, before)) == 1
        stranded = verdictlake.Lake(tmp_path / "stranded")
        try:
            stranded.ingest(logs, cluster=client.scheduler.address, progress=Once(client.cluster.close))
        except verdictlake.VerdictlakeError as error:  # Unless every task had ended before the cluster did.
            assert "The lake is whole" in str(error)
    stranded.ingest(logs, workers=1)
    assert contents(stranded) == expected


def test_a_cluster_that_is_lost_while_a_result_is_fetched_ends_the_job(lake, logs, monkeypatch):
    async def lose_the_connection(*_):
        raise ConnectionResetError

    with dask_cluster() as client:
        monkeypatch.setattr(client, "_gather_remote", lose_the_connection)
        with pytest.raises(verdictlake.VerdictlakeError, match="The lake is whole"):
            lake.ingest(logs, cluster=client)


def test_a_lake_on_s3_is_the_same_also_after_an_outage(s3_lake, s3_proxy, logs, expected):
    def refuse_writes():
        s3_proxy.meddle = lambda method, path, forward: (403, {}, b"") if method == "PUT" else forward()

    working = s3_proxy.meddle
    with pytest.raises(verdictlake.VerdictlakeError, match="The lake is whole"):
        s3_lake.ingest(logs, workers=1, progress=Once(refuse_writes))
    s3_proxy.meddle = working
    assert s3_lake.ingest(logs, workers=2).added == RUNS
    assert contents(s3_lake) == expected


def test_globs_folders_and_objects_on_s3_are_read_and_fetched_once(lake, s3_proxy):
    objects = Bucket(prefix := f"s3://{s3.BUCKET}/{uuid4().hex}").objects
    objects.put("2026/12/a b.jsonl.gz", gzip.compress(lines([run(1)]).encode()))
    objects.put("2026/b.jsonl", lines([run(2)]).encode())
    objects.put("2026-old/c.jsonl", lines([run(3)]).encode())
    for pattern, added in [("**/*.gz", "r1"), ("2026/", "r2"), ("2026-old/c.jsonl", "r3")]:
        assert (lake.ingest(f"{prefix}/{pattern}").added, column(lake, "run_id")[-1]) == (1, added)
    s3_proxy.seen.clear()
    assert lake.ingest(prefix).unchanged_files == 3
    assert len(s3_proxy.seen) == 1
    objects.put("2026/b.jsonl", lines([run(2), run(4)]).encode())
    assert lake.ingest(f"{prefix}/2026/*.jsonl").added == 1
    for missing in ("*.csv", "nothing.jsonl"):
        with pytest.raises(verdictlake.VerdictlakeError, match="Nothing was read"):
            lake.ingest(f"{prefix}/{missing}")
