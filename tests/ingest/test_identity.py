"""Which rows are one run, what is assumed of it, and when it has ended."""

import gzip
from datetime import UTC, datetime, timedelta

import pyarrow.parquet as pq
import pytest

from pipelines.ingest.sources import agent_from_name
from tests.support.log_shapes import SHAPES, Chat
from tests.support.logs import age, append, column, lines, run, write


def test_a_later_state_replaces_the_run_and_an_old_file_does_not_undo_it(lake, tmp_path):
    early = write(tmp_path / "a.jsonl", [run(1, status="running", output=None)])
    lake.ingest(early)
    assert lake.ingest(write(tmp_path / "b.jsonl", [run(1)])).updated == 1
    lake.ingest(write(early, [run(2), run(1, status="running", output=None)]))
    assert lake.sql("select run_id, status, output from runs order by 1").rows() == [
        ("r1", "completed", "Answer 1"),
        ("r2", "completed", "Answer 2"),
    ]


def test_of_two_states_in_one_file_the_last_stands(lake, tmp_path):
    done = lake.ingest(write(tmp_path / "a.jsonl", [run(1, output="draft"), run(1, output="final")]))
    assert (done.added, column(lake, "output")) == (1, ["final"])


@pytest.mark.parametrize("difference", [{"agent": "search"}, {"input": "Another question"}])
@pytest.mark.parametrize("is_together", [True, False])
def test_an_id_reused_for_another_run_is_qualified_and_said(lake, tmp_path, difference, is_together):
    one, other = write(tmp_path / "a.jsonl", [run(1)]), write(tmp_path / "b.jsonl", [run(1, **difference)])
    if not is_together:
        lake.ingest(one)
    done = lake.ingest(one, other)
    first, second = column(lake, "run_id")
    assert (first, done.qualified) == ("r1", 1) and second.startswith("r1~") and second in done.notes[0]
    again = lake.ingest(write(tmp_path / "c.jsonl", [run(1, **difference, output="Mended"), run(1)]))
    assert (again.added, again.updated, again.unchanged) == (0, 1, 1)


def test_what_was_assumed_is_fixed_when_the_run_is_first_seen(lake, tmp_path):
    record = {"run_id": "r1", "input": "Why?", "output": "Because."}
    age(log := write(tmp_path / "help-desk-2026-12-01.jsonl", [record]), hours=48)
    modified_at = datetime.fromtimestamp(log.stat().st_mtime, UTC)
    assert "modification time is assumed" in lake.ingest(log).notes[0]
    assert lake.ingest(write(log, [record | {"output": "Mended."}])).updated == 1
    assumed = lake.sql("select agent, started_at, is_time_assumed from runs").rows()
    assert assumed == [("help-desk", modified_at, True)]


@pytest.mark.parametrize(
    "name",
    [
        "billing.jsonl.2.gz",
        "billing-2026-12-01.jsonl",
        "20261201_billing.csv",
        "billing-2026-12-01T09-30-00.123.json",
        "billing (2).xlsx",
        "billing.log-20261201",
        "billing/2026/12/01.jsonl",
    ],
)
def test_a_file_s_name_gives_the_agent_without_dates_and_rotation(name):
    assert agent_from_name(f"/logs/{name}") == "billing"


def test_the_agent_option_is_only_for_runs_that_name_none(lake, tmp_path):
    lake.ingest(write(tmp_path / "a.jsonl", [run(1), run(2, agent=None)]), agent="search")
    assert column(lake, "agent") == ["billing", "search"]


def test_a_growing_transcript_is_running_until_it_has_been_quiet_for_an_hour(lake, tmp_path, monkeypatch):
    chat = Chat(
        "c1", "Where is 7?", "Shipped.", [("get", {}, "ok")], datetime.now(UTC) - timedelta(minutes=5)
    )
    *early, last = SHAPES["claude-code"](chat)
    lake.ingest(log := write(tmp_path / "session.jsonl", early))
    append(log, lines([last]))
    assert lake.ingest(log).updated == 1
    assert lake.sql("select status, output from runs").rows() == [("running", "Shipped.")]

    class Later(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(minutes=56)

    for module in ("warehouse.change", "pipelines.ingest.settling"):
        monkeypatch.setattr(f"{module}.datetime", Later)
    monkeypatch.setattr("warehouse.change.GRACE", timedelta(hours=2))
    assert (lake.ingest(log).settled, lake.ingest(log).settled) == (1, 0)
    assert lake.sql("select status, output from runs").rows() == [("completed", "Shipped.")]


def stored_bytes(lake):
    return "".join(
        str(pq.read_table(path).to_pylist()) for path in lake.store.location.folder.rglob("*.parquet")
    )


@pytest.mark.parametrize("shape", ["own", "nameless", "otlp", "claude-code", "langsmith", "tau-bench"])
def test_a_deleted_run_does_not_come_back_with_its_logs(lake, tmp_path, shape):
    def records(name, question):
        own = {"own": [run(name, input=question)], "nameless": [{"input": question, "output": "Yes."}]}
        return own.get(shape) or SHAPES[shape](Chat(name, question, "Yes.", [("get", {}, "ok")]))

    secret, kept = records("a", "My postcode is X9 9XX"), records("b", "Hello")
    lake.ingest(log := write(tmp_path / "billing.jsonl", secret + kept))
    lake.delete(run=lake.sql("select run_id from runs where input like '%X9%'").item())
    assert lake.ingest(log).added == 0
    done = lake.ingest(write(log, kept + secret))
    assert (done.added, done.deleted) == (0, 1) and "deleted from the lake" in done.notes[-1]
    (tmp_path / "export.gz").write_bytes(gzip.compress(lines(secret).encode()))
    lake.ingest(tmp_path / "export.gz")
    assert column(lake, "input") == ["Hello"]
    lake.compact(grace=False)
    assert "Hello" in stored_bytes(lake) and "X9 9XX" not in stored_bytes(lake)


def test_deleting_a_run_spares_another_that_later_reuses_its_id(lake, tmp_path):
    lake.ingest(write(tmp_path / "a.jsonl", [run(1)]))
    lake.delete(run="r1")
    lake.ingest(write(tmp_path / "b.jsonl", [run(1, input="Another question"), run(1)]))
    assert column(lake, "input") == ["Another question"]
