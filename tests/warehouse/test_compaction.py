import os
import random
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

import verdictlake
from tests.support.paths import ROOT
from tests.support.rows import a_run, add_verdicts, store_runs
from warehouse.files import stage
from warehouse.tables.runs import REPLACED_RUNS, RUNS


def append(lake, row_id):
    lake.store.write(lambda change: change.append(REPLACED_RUNS, [{"row_id": row_id}]))


def stored(lake):
    return sorted(verdictlake.Lake(lake.path).sql("from stored_replaced_runs")["row_id"])


def age_every_file(lake, hours):
    for path in Path(lake.path).rglob("*"):
        os.utime(path, (time.time() - hours * 3600,) * 2)


def test_many_small_writes_leave_few_files_with_no_care(lake):
    for row_id in range(60):
        append(lake, row_id)
    assert len(lake.store.snapshot().files(REPLACED_RUNS)) < 8
    assert stored(lake) == sorted(pl.read_delta(f"{lake.path}/replaced_runs")["row_id"]) == list(range(60))


def test_compact_changes_no_view_and_spares_an_open_snapshot(lake, cli):
    for score in (0.1, 0.2, 0.3):
        add_verdicts(lake, [score])
    age_every_file(lake, hours=3)  # The grace counts from when a file is replaced, not written.
    before, snapshot = lake.sql("from verdicts order by score"), lake.store.snapshot()
    assert "now" in cli("compact").stdout
    assert len(lake.store.snapshot().files(RUNS)) == 1
    assert lake.sql("from verdicts order by score").equals(before)
    assert snapshot.sql("from verdicts").num_rows == 3


def test_a_dead_writers_file_goes_after_the_grace_and_a_live_writers_stays(lake):
    append(lake, 1)
    orphan = stage(lake.store.location, REPLACED_RUNS, [{"row_id": 2}])
    age_every_file(lake, hours=2)
    pending = stage(lake.store.location, REPLACED_RUNS, [{"row_id": 3}])
    assert lake.compact(grace=False).files_removed == 1
    assert not Path(lake.path, "replaced_runs", orphan.name).exists()
    lake.store.write(lambda change: change.add_files(REPLACED_RUNS, [pending]))
    assert stored(lake) == [1, 3]


def test_what_a_killed_writer_half_wrote_goes_after_the_grace(lake):
    append(lake, 1)
    dead, live = (Path(lake.path, "replaced_runs", f"part-{name}.parquet#1") for name in "ab")
    dead.write_text("a run's text")
    age_every_file(lake, hours=2)
    live.touch()
    lake.compact()
    assert (dead.exists(), live.exists()) == (False, True)


def test_old_log_entries_go_and_the_lake_still_opens(lake):
    for row_id in range(45):
        append(lake, row_id)
    age_every_file(lake, hours=3)
    lake.compact()
    assert len(list(Path(lake.path, "_commits").iterdir())) == 20
    assert len(list(Path(lake.path, "replaced_runs", "_delta_log").iterdir())) < 25
    append(verdictlake.Lake(lake.path), 45)
    assert stored(lake) == sorted(pl.read_delta(f"{lake.path}/replaced_runs")["row_id"]) == list(range(46))


def test_a_narrowed_snapshot_skips_other_days_and_keeps_the_edges(lake):
    times = ["2026-11-01T00:00:00Z", "2026-12-01T00:00:00.000999Z", "2026-12-31T00:00:00Z"]
    for started_at in times:
        store_runs(lake, [a_run(started_at)])
    edge = datetime(2026, 12, 1, microsecond=999, tzinfo=UTC)
    narrow = verdictlake.Lake(lake.path).store.snapshot().narrowed(edge, edge)
    assert narrow.sql("select started_at from runs").to_pylist() == [{"started_at": edge}]


@pytest.mark.parametrize("seed", range(3))
def test_killed_writers_and_compactors_lose_and_double_nothing(lake, seed):
    script = """
import sys, verdictlake
from warehouse.tables.runs import REJECTS, REPLACED_RUNS
lake = verdictlake.Lake(sys.argv[1])
def count_up(change):
    counted = change.snapshot.sql("select count(*) as row_id from stored_replaced_runs")
    change.append(REPLACED_RUNS, counted)
    change.append(REJECTS, counted.rename_columns(["line"]))
for turn in range(500):
    lake.store.write(count_up)
    print(flush=True)
    if turn % 3 == 0:
        lake.compact()
"""
    chance, acknowledged = random.Random(seed), 0
    for _ in range(2):
        command = [sys.executable, "-c", script, lake.path]
        writers = [subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) for _ in range(2)]
        for writer in writers:
            assert writer.stdout.readline()
        for writer in writers:
            time.sleep(chance.uniform(0, 0.4))
            assert writer.poll() is None
            writer.kill()
            acknowledged += 1 + writer.stdout.read().count(b"\n")
            writer.communicate()
    ids = stored(lake)
    assert len(ids) >= acknowledged
    assert ids == list(range(len(ids))) == sorted(lake.sql("select line from stored_rejects")["line"])
