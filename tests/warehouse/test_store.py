import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import verdictlake
from tests.support.paths import ROOT
from tests.support.rows import a_run, add_verdicts, store_runs
from warehouse.delta import DeltaLogs
from warehouse.engine import view_names
from warehouse.tables.runs import REJECTS, REPLACED_RUNS


def count(lake, relation):
    return lake.store.snapshot().sql(f"select count(*) as n from {relation}")["n"][0].as_py()


def write_two_tables(change):
    change.append(REJECTS, [{"file": "a", "line": change.sequence, "reason": "b"}])
    change.append(REPLACED_RUNS, [{"row_id": change.sequence}])


def test_reading_a_missing_lake_is_an_error_and_creates_nothing(lake):
    with pytest.raises(verdictlake.VerdictlakeError, match="There is no lake at"):
        lake.store.snapshot()
    assert not Path(lake.path).exists()


def test_a_newer_format_is_refused_for_reading_and_writing(lake):
    store_runs(lake, [a_run()])
    (Path(lake.path) / "verdictlake.json").write_text(json.dumps({"format_version": 99}))
    for use in (lake.store.snapshot, lambda: store_runs(lake, [a_run()])):
        with pytest.raises(verdictlake.VerdictlakeError, match=r"format version 99.*Upgrade"):
            use()


def test_every_view_of_a_new_lake_is_empty(lake):
    lake.store.create()
    assert {name: count(lake, name) for name in view_names()} == dict.fromkeys(view_names(), 0)


def test_a_snapshot_does_not_see_later_writes(lake):
    add_verdicts(lake, [1.0])
    snapshot = lake.store.snapshot()
    add_verdicts(lake, [0.0])
    assert snapshot.sql("select score from verdicts").to_pylist() == [{"score": 1.0}]


def test_a_write_that_raises_leaves_nothing(lake):
    def fail(change):
        write_two_tables(change)
        raise RuntimeError

    with pytest.raises(RuntimeError):
        lake.store.write(fail)
    assert count(lake, "stored_rejects") == count(lake, "stored_replaced_runs") == 0


@pytest.mark.parametrize("tables_published", [0, 1])
def test_a_writer_that_dies_between_tables_has_still_written_both(lake, monkeypatch, tables_published):
    publish, published = DeltaLogs._publish_table, []

    def die_midway(*arguments, **options):
        if len(published) == tables_published:
            raise SystemExit
        published.append(publish(*arguments, **options))

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(DeltaLogs, "_publish_table", die_midway)
        lake.store.write(write_two_tables)
    other = verdictlake.Lake(lake.path)
    assert count(other, "stored_rejects") == count(other, "stored_replaced_runs") == 1
    other.store.write(write_two_tables)
    assert [len(pl.read_delta(f"{lake.path}/{name}")) for name in ("rejects", "replaced_runs")] == [2, 2]


def test_writers_in_several_processes_act_one_after_another(lake):
    script = """
import sys
from warehouse.store import Store
from warehouse.tables.runs import REPLACED_RUNS
def count_up(change):
    next_id = change.snapshot.sql("select count(*) as row_id from stored_replaced_runs")
    change.append(REPLACED_RUNS, next_id)
store = Store(sys.argv[1])
for _ in range(12):
    store.write(count_up)
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, lake.path], cwd=ROOT) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert sorted(pl.read_delta(f"{lake.path}/replaced_runs")["row_id"]) == list(range(36))
    assert count(lake, "stored_replaced_runs") == 36


def test_replacing_a_table_leaves_only_the_new_rows(lake):
    for rows in ([{"row_id": 1}, {"row_id": 2}], [], [{"row_id": 3}]):
        lake.store.write(lambda change, rows=rows: change.replace(REPLACED_RUNS, rows))
        assert lake.store.snapshot().sql("from stored_replaced_runs").to_pylist() == rows
    assert pl.read_delta(f"{lake.path}/replaced_runs").to_dicts() == [{"row_id": 3}]


@pytest.mark.parametrize("folder", ["it's here", "x[1]", "agent=zz", "50% über #1", "a--b$c"])
def test_a_lake_may_be_in_any_folder(tmp_path, folder):
    lake = verdictlake.Lake(tmp_path / folder / "lake")
    for _ in range(3):
        add_verdicts(lake, [0.5])
    assert lake.store.snapshot().sql("select agent from verdicts")["agent"].to_pylist() == ["billing"] * 3
    assert lake.delete(before="2030-01-01").rows["verdicts"] == 3


def test_no_two_tables_share_a_name():
    from warehouse.discovery import instances_in
    from warehouse.tables import Table, all_tables

    assert set(instances_in("warehouse.tables", Table)) == set(all_tables().values())


def test_a_lake_that_is_removed_and_made_again_is_a_new_lake(lake):
    add_verdicts(lake, [0.0])
    reader = verdictlake.Lake(lake.path)
    assert count(reader, "verdicts") == 1
    shutil.rmtree(lake.path)
    add_verdicts(lake, [0.5, 1.0])
    assert count(reader, "verdicts") == 2
    add_verdicts(lake, [1.0])
    assert count(verdictlake.Lake(lake.path), "verdicts") == len(pl.read_delta(f"{lake.path}/verdicts")) == 3


def test_a_commits_files_and_record_are_on_the_disk_before_it_counts(lake, monkeypatch):
    lake.store.create()
    record, flushed = Path(lake.path, "_commits", "000000000001.json"), {}
    monkeypatch.setattr(os, "fsync", lambda file: flushed.update({os.fstat(file).st_ino: record.exists()}))
    lake.store.write(write_two_tables)
    parts = list(Path(lake.path).glob("*/*.parquet"))
    assert [flushed[path.stat().st_ino] for path in (*parts, parts[0].parent, record)] == [False] * 4
    assert flushed[record.parent.stat().st_ino]
    assert list(record.parent.iterdir()) == [record]


def test_a_memory_limit_that_is_no_size_is_a_sentence(lake, monkeypatch):
    monkeypatch.setenv("VERDICTLAKE_MEMORY", "8")
    with pytest.raises(
        verdictlake.VerdictlakeError, match='VERDICTLAKE_MEMORY is a size such as 8GB, not "8"'
    ):
        add_verdicts(lake, [1.0])


def test_the_planner_knows_a_tables_size_whatever_file_comes_first(lake):
    add_verdicts(lake, [0.5] * 300)
    add_verdicts(lake, [0.5])
    plan = lake.store.snapshot().sql("explain select score from stored_verdicts")["explain_value"][0].as_py()
    assert "~301 rows" in plan


def test_a_damaged_commit_record_is_named(lake):
    lake.store.write(write_two_tables)
    Path(lake.path, "_commits", "000000000001.json").write_text("{")
    with pytest.raises(verdictlake.VerdictlakeError, match=r"000000000001\.json is damaged"):
        lake.store.snapshot()
