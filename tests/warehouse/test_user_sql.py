import csv
import io
import json
import os
from datetime import timedelta
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest

import verdictlake
from tests.support.rows import a_run, add_verdicts, store_runs
from verdictlake import VerdictlakeError
from verdictlake.export import to_csv
from warehouse.user_sql import PUBLIC_VIEWS, run_on_tables

VIEWS = {
    "runs": "run_id agent started_at duration_ms status input output error model version session_id arm "
    "pair_id input_tokens output_tokens cost_usd context expected",
    "steps": "run_id position kind name input output error",
    "gradings": "run_id judge judge_version rule sample_percent status error input_tokens "
    "output_tokens cost_usd",
    "verdicts": "run_id agent arm started_at judge rubric score points max_points reasoning",
    "criteria": "run_id judge rubric criterion points max_points",
    "human_grades": "run_id reviewer stars rubric note",
    "alerts": "",
    "audit": "actor action",
    "rejects": "file line reason",
}


@pytest.mark.parametrize("view", VIEWS)
def test_each_documented_view_has_its_columns(lake, view):
    add_verdicts(lake, [1.0])
    assert set(VIEWS[view].split()) <= set(lake.sql(f"SELECT * FROM {view.upper()};").columns)


def test_a_query_can_join_the_callers_own_frame(lake):
    good, bad = add_verdicts(lake, [1.0, 0.25])
    mine = pl.DataFrame({"run_id": [good.run_id, bad.run_id], "team": ["a", "b"]})
    for given in (mine, mine.to_pandas()):
        joined = lake.sql(
            "select team, score from verdicts join mine using (run_id) order by team", mine=given
        )
        assert joined.rows() == [("a", 1.0), ("b", 0.25)]


@pytest.mark.parametrize(
    "query",
    [
        "drop view runs",
        "select 1; select 2",
        "",
        "set enable_external_access = true",
        "install json",
        "attach '{out}'",
        "copy (from runs) to '{part}'",
        "with done as (copy (select 1) to '{part}') from runs",
        "from read_text('{secret}')",
        "from '{secret}'",
        "from glob('{folder}/*')",
        "from enable_logging(storage_path = '{out}')",
        "from query('from enable_profiling()')",
        "select (select count(*) from duckdb_settings())",
    ],
)
def test_a_query_can_do_nothing_but_read_the_views(lake, tmp_path, query):
    add_verdicts(lake, [1.0])
    secret = tmp_path / "secret.csv"
    secret.write_text("a\n1\n")
    [part] = Path(lake.path, "runs").glob("*.parquet")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(VerdictlakeError):
        lake.sql(query.format(secret=secret, part=part, folder=tmp_path, out=tmp_path / "out"))
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("folder", ["x[1]", "it's"])
def test_a_query_works_in_any_folder(tmp_path, folder):
    lake = verdictlake.Lake(tmp_path / folder)
    add_verdicts(lake, [0.5])
    assert lake.sql("select score from verdicts").item() == 0.5


def test_limits_stop_a_query_that_is_too_long_too_big_or_too_hungry(lake):
    add_verdicts(lake, [1.0])
    assert len(lake.sql("from range(1000000000)", max_rows=5, seconds=20)) == 5
    with pytest.raises(VerdictlakeError, match=r"stopped after 0\.2 seconds"):
        lake.sql("select sum(hash(range)) from range(1000000000000)", seconds=0.2)
    with pytest.raises(VerdictlakeError, match="over 100 MB"):
        lake.sql("select repeat('x', 60000) || range from range(2000)", max_rows=5000)
    with pytest.raises(VerdictlakeError, match="memory"):
        lake.sql("select length(repeat('x', 4000000000))", seconds=20)


def test_an_error_late_in_a_result_is_a_sentence(lake):
    lake.store.create()
    with pytest.raises(VerdictlakeError, match="too far"):
        lake.sql("select if(range < 3000000, range, error('too far')) from range(4000000)")


def test_a_query_over_plain_tables_binds_the_parameters_that_it_names():
    tables = {"orders": pa.table({"id": [1, 2], "total": [5, 7]})}
    found = run_on_tables("select total from orders where id = $id", tables, {"id": 2, "unused": 0})
    assert found.to_pylist() == [{"total": 7}]
    twice = "select a.total, b.total from orders a, orders b where a.id = $ID order by 2 desc; -- Both."
    assert [list(row.values()) for row in run_on_tables(twice, tables, {"Id": 1}).to_pylist()] == [
        [5, 7],
        [5, 5],
    ]
    with pytest.raises(VerdictlakeError, match=r"names \$id, but there is no such argument"):
        run_on_tables("from orders where id = $id", tables, {"unused": 0})


def test_a_span_of_time_and_rarer_types_reach_frames_and_files(lake, cli, tmp_path):
    store_runs(lake, [a_run("2026-12-01T00:00:00Z"), a_run("2026-12-02T01:30:00Z")])
    query = (
        "select max(started_at) - min(started_at) as span, [span] as spans, 7::variant as seven, "
        "'10:00:00+02'::timetz as ten from runs"
    )
    texts = ("['1 day 01:30:00']", "7", "10:00:00+02")
    cli("sql", query, "--output", "out.parquet")
    for found in (lake.sql(query), pl.read_parquet(tmp_path / "out.parquet")):
        assert found.rows() == [(timedelta(hours=25.5), *texts)]
    assert to_csv(lake.sql(query)).decode().splitlines()[1] == ",".join(["P1DT1H30M", *texts])


def test_a_pivot_is_told_to_list_its_values(lake):
    add_verdicts(lake, [0.5])
    with pytest.raises(VerdictlakeError, match="must list its values"):
        lake.sql("pivot verdicts on rubric using avg(score) group by agent")
    listed = lake.sql("pivot verdicts on rubric in ('accuracy') using avg(score) group by agent")
    assert listed.rows() == [("billing", 0.5)]


def test_csv_and_json_give_back_what_was_stored(lake, cli):
    text, context = 'He said "no", twice\nC:\\new', {"note": 'a "b", c', "tier": [3]}
    store_runs(lake, [a_run(output=text, context=context)])
    [row] = csv.DictReader(io.StringIO(cli("sql", "SELECT * FROM runs", "--format", "csv").stdout))
    assert (row["output"], json.loads(row["context"])) == (text, context)
    [row] = json.loads(cli("sql", "SELECT * FROM runs", "--format", "json").stdout)
    assert (row["output"], row["context"], row["started_at"]) == (text, context, "2026-12-01T12:00:00Z")
    assert json.loads(cli("sql", "from rejects", "--json").stdout) == []


def test_text_cannot_become_a_formula_in_csv():
    frame = pl.DataFrame({"=name": ["=1+1", "@SUM(A1)", " +A1", "-A1", "-12.5", "a=b"], "n": [-1] * 6})
    assert list(csv.reader(io.StringIO(to_csv(frame).decode()))) == [
        ["'=name", "n"],
        *([cell, "-1"] for cell in ["'=1+1", "'@SUM(A1)", "' +A1", "'-A1", "-12.5", "a=b"]),
    ]


def test_a_failed_export_leaves_the_old_file(lake, cli, tmp_path):
    add_verdicts(lake, [0.5])
    cli("sql", "select score from verdicts", "--output", "out.parquet")
    failing = "select if(range < 3000000, range, error('no')) from range(4000000)"
    cli("sql", failing, "--output", "out.parquet", exit_code=2)
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == [(0.5,)]


def test_an_export_keeps_a_link_a_pipe_and_a_private_files_mode(lake, cli, tmp_path):
    lake.store.create()
    private, link, pipe = (tmp_path / f"{name}.csv" for name in ("private", "link", "pipe"))
    private.touch(0o600)
    link.symlink_to(private)
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as piped:
        for path in (link, pipe):
            cli("sql", "select 1 as a", "--output", path)
        assert piped.read() == private.read_text() == "a\n1\n"
    assert private.stat().st_mode & 0o777 == 0o600


def test_json_and_lake_may_stand_before_a_command(lake, cli):
    lake.store.create()
    assert json.loads(cli("--json", "sql", "--", "-- One.\nselect 1 as a").stdout) == [{"a": 1}]
    assert "elsewhere" in cli("campaign", "--lake", "elsewhere", "cancel", "a", exit_code=2).stderr


def test_output_is_utf_8_whatever_the_pipes_encoding(lake, cli, monkeypatch):
    store_runs(lake, [a_run(output="返金済み")])
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "返金済み" in cli("sql", "select output from runs", encoding="utf-8").stdout


def test_the_views_and_their_columns_can_be_listed(lake):
    lake.store.create()
    assert tuple(lake.sql("SHOW TABLES;")["name"]) == PUBLIC_VIEWS
    listed = lake.sql("select column_name from information_schema.columns where table_name = 'rejects'")
    assert set(listed["column_name"]) == set(lake.sql("from rejects").columns)


def test_the_terminal_table_disarms_control_characters(lake, cli):
    store_runs(lake, [a_run(output="\x1b[2J[bold]hi")])
    assert "\ufffd[2J[bold]hi" in cli("sql", "select output from runs").stdout


def test_a_mistyped_view_is_named_with_the_nearest(lake):
    lake.store.create()
    with pytest.raises(VerdictlakeError, match=r'no view "run"\. Did you mean "runs"'):
        lake.sql("from run")
