import csv
import json
import random
from datetime import UTC, datetime

import pytest

import verdictlake
from tests.support.log_shapes import SHAPES, Chat, text

TOOLS = [("get_order", {"id": 7}, "Łódź, shipped"), ("get_order", {"id": 8}, '{"state": "held"}')]
CHAT = Chat("r1", "Where are 7 and 8?", '返金済み: "7" shipped.', TOOLS)
IN_PIECES = ["otel-spans: SDK", "otel-spans: Phoenix", "langsmith", "claude-code"]


@pytest.mark.parametrize("shape", SHAPES)
def test_one_chat_is_the_same_run_whichever_tool_logged_it(read, shape):
    (run,) = read(*SHAPES[shape](CHAT))
    assert run["format"] == shape.partition(":")[0]
    assert (run["input"], run["output"], run["status"]) == (CHAT.question, CHAT.answer, "completed")
    assert run["calls"] == {
        "litellm": [],  # This call only repeats what an earlier one asked for.
        "swe-agent": [(name, {"command": f"{name} {text(args)}"}, result) for name, args, result in TOOLS],
    }.get(shape, TOOLS)
    assert (run["input_tokens"], run["output_tokens"]) == (
        (None, None) if shape == "tau-bench" else (300, 30)
    )
    if shape not in ("tau-bench", "swe-agent"):
        assert run["started_at"] == datetime(2026, 12, 1, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize("shape", IN_PIECES)
def test_a_run_is_the_same_when_its_lines_come_shuffled_twice_and_in_separate_ingests(lake, read, shape):
    records = SHAPES[shape](CHAT)
    other = Chat("r2", CHAT.question, CHAT.answer, TOOLS)
    scattered = SHAPES[shape](other) * 2
    random.Random(3).shuffle(scattered)
    read(*records, *scattered[:3])
    whole, pieced = read(*scattered[3:])
    same = ("input", "output", "steps", "input_tokens", "started_at", "duration_ms", "status", "agent")
    assert {key: pieced[key] for key in same} == {key: whole[key] for key in same}


@pytest.mark.parametrize("cell", [text, str])
@pytest.mark.parametrize("shape", ["otel-spans: Phoenix", "langsmith", "mlflow", "openai-messages: chat"])
def test_a_table_with_json_or_python_in_its_cells_reads_like_the_lines(lake, runs, tmp_path, shape, cell):
    records = SHAPES[shape](CHAT)
    with (path := tmp_path / "export.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list({key: None for record in records for key in record}))
        table.writeheader()
        table.writerows({k: "" if v is None else cell(v) for k, v in record.items()} for record in records)
    lake.ingest(path)
    (run,) = runs()
    assert (run["input"], run["output"], run["calls"]) == (CHAT.question, CHAT.answer, TOOLS)


def test_every_public_sample_gives_its_known_runs(shared_data, tmp_path, subtests):
    for number, (name, known) in enumerate(
        json.loads((shared_data / "expected.json").read_text())["logs"].items()
    ):
        with subtests.test(name):
            lake = verdictlake.Lake(tmp_path / str(number))
            assert not lake.ingest(shared_data / name).rejected
            found = lake.sql(
                "select output, tool_calls, started_at, is_time_assumed from runs order by started_at"
            )
            assert len(found) == known["runs"]
            assert known["tool_calls"] in (None, found["tool_calls"].sum())
            start = None if found["is_time_assumed"].all() else found["started_at"][0]
            assert (start and start.isoformat(timespec="milliseconds")[:-6] + "Z") == known["first_start_utc"]
            if not known["output_is_judgement_call"]:
                earliest = found.filter(found["started_at"] == found["started_at"][0])
                assert known["first_output_40"] in [output and output[:40] for output in earliest["output"]]
