import subprocess
import sys

import polars as pl
import pytest

import verdictlake
from verdictlake import VerdictlakeError


def test_the_real_graders_find_the_demos_regression_and_nothing_is_invented(lake, cli):
    assert "synthetic" in cli("demo", "--no-app").stderr
    moves = lake.slice().movers().filter("is_significant")
    assert moves.select("agent", "rubric").row(0) == ("billing", "numeric_invariant")
    cause = lake.explain("billing", "numeric_invariant").causes.row(0, named=True)
    assert (cause["field"], cause["kind"]) == ("version", "new")
    assert "worse" in lake.slice().candidates()["conclusion"]
    assert 60 < lake.slice("90d").daily()["day"].n_unique() < 90  # It has quiet days.
    assert lake.sql("from human_grades").is_empty()
    assert lake.sql("from gradings where model is not null or status <> 'completed'").is_empty()
    assert lake.sql("select status from campaigns").item() == "completed"


def test_a_second_demo_doubles_nothing(lake):
    count = "select count(*) from verdicts"
    first, second = (
        verdictlake.demo(lake.path, days=10, runs_per_day=10, campaign=False).sql(count).item() for _ in "12"
    )
    assert first == second > 0


def test_the_demo_leaves_a_lake_of_real_runs_alone(lake):
    lake.ingest(pl.DataFrame({"input": ["Hi"], "output": ["Hello"]}), agent="support")
    with pytest.raises(VerdictlakeError, match="holds real runs"):
        verdictlake.demo(lake.path)
    assert lake.sql("select count(*) from runs").item() == 1


def test_help_lists_the_commands_in_order_of_use_and_loads_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "verdictlake", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert loaded & {"litellm", "streamlit", "duckdb", "polars", "scipy"} == set()
    places = [done.stdout.index(f"\n  {name} ") for name in ("ingest", "grade", "report", "compact")]
    assert places == sorted(places)
