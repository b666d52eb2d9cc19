"""Other engines read the lake, and every later release reads what format version 1 stored."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import verdictlake
from tests.support.paths import ROOT
from tests.support.rows import a_verdict, add_verdicts, store_verdicts
from warehouse.tables import all_tables

STORED = ROOT / "tests" / "fixtures" / "format-1"
MANUAL = (ROOT / "docs" / "lake.md").read_text(encoding="utf-8")
LISTED = "select count(*) from production_verdicts"


@pytest.fixture
def old_lake(lake, tmp_path):
    """Its runs, scores and grades are synthetic."""
    shutil.unpack_archive(STORED / "lake.zip", tmp_path)
    return lake


def contents(cli_rows):
    return sorted(json.dumps(row, sort_keys=True) for row in cli_rows)


def test_a_lake_of_format_1_opens_whole_and_takes_new_work(old_lake, cli):
    lake = old_lake
    recorded = json.loads((STORED / "views.json").read_text(encoding="utf-8"))
    for view, rows in recorded.items():
        columns = ", ".join(f'"{name}"' for name in rows[0])
        found = json.loads(cli("sql", f"select {columns} from {view}", "--json").stdout)
        assert contents(found) == contents(rows), view

    lake.ingest(pl.DataFrame([{"run_id": "new", "agent": "billing", "input": "Hi", "output": "Hello"}]))
    lake.grade(judge="finished")
    lake.compact()
    assert lake.sql("select count(*) from runs").item() == len(recorded["runs"]) + 1
    assert lake.sql("select score from verdicts where run_id = 'new' and judge = 'finished'").item() == 1


def test_a_lake_of_format_1_has_the_same_figures_once_it_has_daily_sums(old_lake):
    end = old_lake.sql("select max(started_at)::date from runs where campaign_id is null").item()
    before = old_lake.slice("90d", end)
    add_verdicts(old_lake, [0.5], at="2020-01-01T00:00:00Z")
    after = old_lake.slice("90d", end)
    assert before.tiles()["verdicts"].item() > 0
    for figure in ("tiles", "daily", "movers", "evaluators"):
        assert_frame_equal(getattr(before, figure)(), getattr(after, figure)())
    assert "verdicts" in before._snapshot.tables_read - after._snapshot.tables_read


def test_replacements_with_and_without_a_time_all_count(old_lake):
    lake, standing = old_lake, "select count(*) from standing_verdicts"
    before, (run,) = lake.sql(standing).item(), add_verdicts(lake, [0.1], at="2020-01-01T12:00:00Z")
    for step in (lambda: None, lake.compact):
        store_verdicts(lake, [a_verdict(run, 0.9)])
        step()
        for opened in (lake, verdictlake.Lake(lake.path)):
            assert opened.sql(standing).item() == before + 1
            assert opened.slice("7d", "2020-01-01", "Asia/Tokyo").daily()["mean"].to_list() == [0.9]
            assert opened.runs(sort="oldest")["verdicts"].list.len().sum() == opened.sql(LISTED).item()
        outside = pl.read_delta(f"{lake.path}/replaced_verdicts")["row_id"]
        assert sorted(outside) == sorted(lake.sql("from stored_replaced_verdicts")["row_id"])


def test_polars_opens_each_table_with_no_code_of_ours(old_lake):
    script = (
        "import json, pathlib, sys, polars\n"
        "logs = pathlib.Path(sys.argv[1]).glob('*/_delta_log')\n"
        "print(json.dumps({log.parent.name: len(polars.read_delta(log.parent)) for log in logs}))\n"
        "assert 'warehouse' not in sys.modules"
    )
    counts = json.loads(subprocess.check_output([sys.executable, "-c", script, old_lake.path]))
    snapshot = old_lake.store.snapshot()
    assert len(counts) > 20
    assert counts == {name: len(snapshot.sql(f"from stored_{name}")) for name in snapshot.commit.tables}


def test_the_manuals_queries_give_the_current_verdicts(lake, tmp_path, monkeypatch):
    runs = add_verdicts(lake, [0.1, 0.2, "failed", "not_applicable"])
    store_verdicts(lake, [a_verdict(runs[0], 0.9), a_verdict(runs[1], "failed")])
    expected = sorted(lake.sql("select run_id, judge, rubric, score from verdicts").rows())
    assert sorted(score for *_, score in expected if score) == [0.2, 0.9]

    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], names)
    assert sorted(names["current"].rows()) == expected

    database = sqlite3.connect(":memory:")
    for table in ("verdicts", "replaced_verdicts"):
        rows = pl.read_delta(f"lake/{table}").select(pl.col(pl.String, pl.Int64, pl.Float64))
        database.execute(f"create table {table} ({', '.join(rows.columns)})")
        database.executemany(f"insert into {table} values ({', '.join('?' * rows.width)})", rows.rows())
    assert sorted(database.execute(re.search(r"```sql\n(.*?)```", MANUAL, re.DOTALL)[1])) == expected


def test_the_manual_names_every_table():
    assert [name for name in all_tables() if f"`{name}`" not in MANUAL] == []
