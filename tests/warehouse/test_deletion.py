import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import verdictlake

SECRET = "Zebulon Quixote"
VIEWS = ("runs", "steps", "gradings", "verdicts", "criteria", "human_grades")


def a_run(run_id, name="Ann", day=2, **fields):
    return {
        "run_id": run_id,
        "agent": "billing",
        "started_at": f"2026-12-{day:02}T00:00:00Z",
        "input": f"I am {name}.",
        "output": f"Hello {name}.",
        "expected": {"strings": [name]},
        "steps": [{"kind": "tool", "name": "find", "input": name, "output": name}],
    } | fields


@pytest.fixture
def log(tmp_path):
    runs = [a_run("old", SECRET, day=1, session_id="s"), a_run("kept"), a_run("also", session_id="other")]
    path = tmp_path / "runs.jsonl"
    path.write_text("".join(json.dumps(run) + "\n" for run in runs))
    return path


def fill(lake, log):
    lake.ingest(log)
    judges = [{"name": "strings", "builtin": "string_content"}]
    rule = {"name": "all", "agents": "*", "judges": "strings", "sample_percent": 100}
    lake.apply({"judges": judges, "rules": [rule]})
    lake.grade()
    lake.add_grade("old", "ann", 2, note=f"Rude to {SECRET}")
    lake.add_grade("kept", "ann", 4)
    return lake


def ids_in(lake, view):
    return set(lake.sql(f"select run_id from {view}")["run_id"])


def files_that_hold(lake, text):
    def content(path):
        return (
            str(pq.read_table(path).to_pylist()).encode() if path.suffix == ".parquet" else path.read_bytes()
        )

    return [path for path in Path(lake.path).rglob("*") if path.is_file() and text.encode() in content(path)]


@pytest.mark.parametrize("choice", [{"run": "old"}, {"session": "s"}, {"before": "2026-12-02"}])
def test_a_deleted_run_leaves_every_view_at_once_and_the_disk_after_compact(lake, log, choice):
    fill(lake, log)
    assert all("old" in ids_in(lake, view) for view in VIEWS)

    assert lake.delete(**choice).runs["run_id"].to_list() == ["old"]

    assert all("old" not in ids_in(lake, view) and "kept" in ids_in(lake, view) for view in VIEWS)
    lake.compact()
    assert files_that_hold(lake, SECRET), "Open readers get their grace."
    lake.compact(grace=False)
    assert files_that_hold(lake, SECRET) == []
    assert lake.sql("from audit where action = 'delete runs'").height == 1


def test_the_same_logs_do_not_bring_a_deleted_run_back(lake, log, tmp_path):
    fill(lake, log).delete(run="old")
    copy = tmp_path / "copy.jsonl"
    copy.write_text(log.read_text())
    lake.ingest(log, copy)
    lake.grade()
    lake.compact(grace=False)
    assert ids_in(lake, "runs") == {"kept", "also"}
    assert files_that_hold(lake, SECRET) == []


def test_a_reader_that_is_open_keeps_working_through_a_delete(lake, log):
    before = fill(lake, log).store.snapshot()
    lake.delete(run="old")
    lake.compact()
    assert len(before.sql("from runs")) == 3


def test_the_command_shows_what_would_go_and_asks(lake, log, cli):
    fill(lake, log)
    refused = cli("delete", "--session", "s", input="n\n", exit_code=2)
    assert "Runs to delete: 1" in refused.stderr
    assert "billing" in refused.stderr
    cli("delete", "--session", "s", "--dry-run")
    assert "old" in ids_in(lake, "runs")
    cli("delete", "--session", "s", input="y\n")
    assert "old" not in ids_in(lake, "runs")
    assert lake.sql("select subject from audit where action = 'delete runs'").item() == "a session"


def test_an_unknown_id_deletes_nothing(lake, log):
    with pytest.raises(verdictlake.VerdictlakeError, match='no run "nope"'):
        fill(lake, log).delete(run=["old", "nope"])
    assert len(ids_in(lake, "runs")) == 3


@pytest.mark.xdist_group("s3")
def test_deleting_works_on_s3(s3_lake, log):
    fill(s3_lake, log).delete(run="old")
    s3_lake.compact(grace=False)
    assert ids_in(s3_lake, "verdicts") == {"kept", "also"}
