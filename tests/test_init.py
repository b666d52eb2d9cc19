import json

import polars as pl
import pytest
import yaml

import verdictlake
from verdictlake.samples.traffic import sample_runs


def test_logs_become_a_report_in_three_commands(cli, lake, tmp_path):
    (tmp_path / "runs.jsonl").write_text("".join(json.dumps(run) + "\n" for run in sample_runs(5, 30)))
    cli("ingest", "runs.jsonl")
    cli("init")
    report = json.loads(cli("report", "--json").stdout)

    assert {"completion", "numeric_invariant", "tool_selection"} <= {day["rubric"] for day in report["daily"]}
    assert "It applied to" in (tmp_path / "judges.yaml").read_text()
    applied = lake.apply(tmp_path / "judges.yaml")
    assert not applied.added + applied.updated


def test_only_graders_that_fit_are_chosen_and_failed_runs_count(lake):
    runs = {"input": ["a", "b"], "output": ["Yes.", None], "status": ["completed", "failed"]}
    lake.ingest(pl.DataFrame(runs), agent="faq")
    assert lake.init().judges == ["completion"]
    assert lake.sql("select avg(score) from verdicts").item() == 0.5


def test_the_llm_judge_works_once_its_marks_are_removed(lake):
    lake.ingest(pl.DataFrame({"input": ["a"], "output": ["b"]}), agent="faq")
    lines = lake.init().config.splitlines()
    unmarked = [line.replace("# ", "", 1) if line.startswith(("  # -", "  #  ")) else line for line in lines]
    assert sorted(lake.apply(yaml.safe_load("\n".join(unmarked))).added) == [
        'judge "quality"',
        'rule "sample"',
    ]


def test_it_overwrites_neither_a_file_nor_a_lakes_judges(lake, tmp_path):
    lake.ingest(pl.DataFrame({"input": ["a"], "output": ["b"]}), agent="faq")
    mine = tmp_path / "judges.yaml"
    mine.write_text("mine")
    with pytest.raises(verdictlake.VerdictlakeError, match="is there already"):
        lake.init(mine)
    assert mine.read_text() == "mine"
    lake.init()
    with pytest.raises(verdictlake.VerdictlakeError, match="has judges already"):
        lake.init()
