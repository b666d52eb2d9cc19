"""Odd values, bad records and the containers of the product's own format."""

import json
import os
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest

from tests.support.logs import FILES, FULL, NESTED, column, lines, run, write
from verdictlake import VerdictlakeError


def only_run(lake):
    (found,) = lake.sql(f"select {', '.join(FULL)} from runs").to_dicts()
    found["started_at"] = f"{found['started_at']:%Y-%m-%dT%H:%M:%SZ}"
    return found | {name: json.loads(found[name]) for name in NESTED}


@pytest.mark.parametrize("kind", FILES)
def test_every_field_comes_through_each_kind_of_file(lake, tmp_path, kind):
    FILES[kind](path := tmp_path / "log")
    assert lake.ingest(path).rejects == []
    assert only_run(lake) == FULL


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame, pl.LazyFrame])
def test_every_field_comes_through_a_frame_and_only_once(lake, frame):
    assert [lake.ingest(frame([FULL])).added for _ in range(2)] == [1, 0]
    assert only_run(lake) == FULL


def test_a_pandas_frame_may_have_gaps_and_mixed_columns(lake):
    times = pd.to_datetime(["2026-12-01 10:30", None]).tz_localize("Europe/Berlin")
    frame = pd.DataFrame({"id": [1, 2], "prompt": ["Why?", {"q": 1}], "time": times, "tokens_in": [7, None]})
    assert lake.ingest(frame, agent="notebook").assumed_times == 1
    assert lake.sql("select run_id, input, input_tokens from runs order by 1").rows() == [
        ("1", "Why?", 7),
        ("2", '{"q":1}', None),
    ]
    assert column(lake, "started_at")[0] == datetime(2026, 12, 1, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize("kind", ["csv", "parquet", "json"])
def test_an_export_of_the_runs_view_reads_back_as_the_same_runs(lake, cli, tmp_path, kind):
    lake.ingest(write(tmp_path / "a.jsonl", [FULL]))
    cli("sql", "select * from runs", "--format", kind, "--output", "export")
    other = type(lake)(tmp_path / "other")
    assert other.ingest(tmp_path / "export").rejects == []
    assert only_run(other) == FULL


def test_half_an_emoji_and_a_nul_cost_no_run_its_place(lake, tmp_path):
    outputs = ["ok", "cut \ud83d", "a\0b"]
    lake.ingest(write(tmp_path / "a.jsonl", [run(n, output=each) for n, each in enumerate(outputs)]))
    assert column(lake, "output") == ["a\0b", "cut \ufffd", "ok"]


def test_a_key_keeps_each_of_its_types_even_on_row_fifty_thousand(lake, tmp_path):
    tiers, messages = ["pro", 3, ["a"], {"k": "v"}], [{"role": "user", "content": "Hi"}]
    odd = [run(f"odd{n}", context={"tier": tier}, input=messages) for n, tier in enumerate(tiers)]
    plain = (run(number, context={"tier": "pro"}) for number in range(49_998))
    assert lake.ingest(write(tmp_path / "a.jsonl", [*plain, *odd])).added == 50_002
    found = lake.sql("select context, input from runs where run_id like 'rodd%' order by run_id").rows()
    assert [(json.loads(context)["tier"], json.loads(asked)) for context, asked in found] == [
        (tier, messages) for tier in tiers
    ]


@pytest.mark.parametrize("kind", ["lines", "csv"])
def test_a_twenty_megabyte_picture_is_stored_whole(lake, tmp_path, kind):
    picture = "data:image/png;base64," + "A" * 20 * 2**20
    steps = [{"kind": "tool", "name": "look", "output": picture}]
    if kind == "csv":
        pl.DataFrame([run(1, steps=json.dumps(steps))]).write_csv(tmp_path / "log")
    else:
        write(tmp_path / "log", [run(1, steps=steps)])
    assert lake.ingest(tmp_path / "log").added == 1
    assert column(lake, "length(output)", "steps") == [len(picture)]


def test_times_in_any_unit_are_one_instant_on_a_host_in_tokyo(lake, cli, tmp_path):
    times = [
        "2026-12-01T09:30:00.000000789Z",
        "2026-12-01 09:30:00",
        1796117400,
        1796117400000,
        "1796117400.0",
    ]
    write(tmp_path / "a.jsonl", [run(n, started_at=each) for n, each in enumerate(times)])
    cli("ingest", "a.jsonl", env=os.environ | {"TZ": "Asia/Tokyo"})
    assert column(lake, "started_at") == [datetime(2026, 12, 1, 9, 30, tzinfo=UTC)] * 5


def test_each_bad_record_is_a_reject_with_its_line_and_cause(lake, tmp_path):
    bad = {
        "not valid JSON": b'{"input": nope}',
        "not a JSON object": b"42",
        "neither an input nor an output": b'{"run_id": "x", "input": null}',
        'started_at: "soon" is not a date': json.dumps(run(1, started_at="soon")).encode(),
        "not between 1971": json.dumps(run(2, started_at=12)).encode(),
        "negative": json.dumps(run(3, input_tokens=-1)).encode(),
        "is not completed, failed": json.dumps(run(4, status="bored")).encode(),
        "not a list of steps": json.dumps(run(5, steps=7)).encode(),
        "not UTF-8": b'{"input": "Gr\xfc\xdfe"}',
    }
    (log := tmp_path / "a.jsonl").write_bytes(b"\n".join([*bad.values(), lines([run(9)]).encode()]))
    assert lake.ingest(log).added == 1
    rejects = lake.sql("select file, line, reason from rejects order by line").rows()
    assert [(file, line) for file, line, _ in rejects] == [(str(log), n + 1) for n in range(len(bad))]
    assert [cause for cause, (*_, reason) in zip(bad, rejects, strict=True) if cause not in reason] == []


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("missing.jsonl", {}, "no such file"),
        (7, {}, "Give paths"),
        (".", {"format": "otpl"}, 'Did you mean "otlp"'),
        (".", {"map": {"inptu": "Frage"}}, 'Did you mean "input"'),
    ],
)
def test_bad_usage_is_refused_before_the_lake_is_made(lake, source, options, message):
    with pytest.raises(VerdictlakeError, match=message):
        lake.ingest(source, **options)
    assert not lake.exists()


@pytest.mark.parametrize("kind", ["lines", "frame"])
def test_a_path_maps_a_nested_value(lake, tmp_path, kind):
    records = [{"event": {"text": "Why?", "tier": "pro"}, "result": {"body": {"text": "Because."}}}]
    source = pl.DataFrame(records) if kind == "frame" else write(tmp_path / "a.jsonl", records)
    assert lake.ingest(source, map={"input": "event.text", "output": "result.body.text"}).rejects == []
    assert lake.sql("select input, output, context ->> '$.event.tier' from runs").rows() == [
        ("Why?", "Because.", "pro")
    ]


def test_a_column_of_bytes_that_are_no_text_is_kept_as_base64(lake):
    assert lake.ingest(pl.DataFrame({"question": [b"What is it?"], "picture": [b"\xff\xd8"]})).rejects == []
    assert lake.sql("select input, context from runs").rows() == [("What is it?", '{"picture":"/9g="}')]


def test_a_run_is_the_same_on_the_first_line_and_on_a_later_one(lake, tmp_path):
    """Later lines take a shortcut where they can."""
    odd = [
        {"started_at": "2026-12-01T09:30:00.1234569+01:00"},
        {"started_at": 1796117400},
        {"agent": " padded "},
        {"arm": "Production"},
        {"error": "null"},
        {"error": "Late."},
        {"context": {"reward": 1, "tier": "pro"}},
        {"version": "e\u0301"},
        {"campaign_id": "c1"},
        {"status": "OK"},
        {"duration_ms": 7},
        {"model": ""},
        {"steps": [{"kind": "llm", "started_at": "2026-12-01T09:30:00"}]},
        {"expected": "Four"},
        FULL,
    ]
    records = [run(number, **fields) for number, fields in enumerate(odd)]
    lake.ingest([write(tmp_path / f"{number}.jsonl", [each]) for number, each in enumerate(records)])
    done = lake.ingest(write(tmp_path / "all.jsonl", [run("first"), *records]))
    assert (done.added, done.updated, done.unchanged) == (1, 0, len(odd))


def test_the_command_imports_no_slow_library(cli, tmp_path):
    write(tmp_path / "a.jsonl", [FULL])
    imports = cli("ingest", "a.jsonl", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "pyarrow.lib" in imports
    assert [name for name in ("pandas.core", "litellm", "streamlit") if name in imports] == []
