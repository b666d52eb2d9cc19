"""Builds a large synthetic lake the way a year of real use would: in thousands of small commits.

Agents are skewed, some runs arrive days late, and some are graded again. The last commits are tiny, like
those of a job that runs every five minutes. Its scores are random numbers.
"""

import sys
from datetime import UTC, date, datetime, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import pyarrow as pa

from benchmarks.harness import WORK
from pipelines.run import Run
from pipelines.run_rows import columns_to_rows, log_key, to_columns
from verdictlake import Lake
from verdictlake.samples.traffic import sample_runs
from warehouse.change import Change, new_row_ids
from warehouse.tables.grading import GRADINGS
from warehouse.tables.runs import RUNS
from warehouse.verdicts import record_verdicts

AGENTS = [f"agent-{number:02}" for number in range(1, 21)]
RUBRICS = {
    "quality": ["accuracy", "completeness", "clarity", "grounding", "tone"],
    "conduct": ["safety", "privacy", "policy"],
    "tools": ["tool_choice", "efficiency"],
}
_RUNS_PER_COMMIT = 500
_RUNS_PER_TINY_COMMIT = 10
_LATE_SHARE = 0.02
_REGRADE_EVERY = 25
_REASONS = [
    f"The answer gives the amount that step {step} returned, and skips a condition." for step in range(9)
]


def kept_lake(runs: int, days: int = 365) -> Lake:
    """Give a lake with ten verdicts a run, building it on first use."""
    path = WORK / "lakes" / f"{runs}-runs-{days}-days"
    done = path.with_suffix(".done")
    if not done.exists():
        build_lake(path, runs, days=days)
        done.touch()
    return Lake(path)


def last_day(lake: Lake) -> date:
    return lake.sql("select max(started_at)::date from runs").item()


def build_lake(path: Path, runs: int, verdicts_per_run: int = 10, days: int = 365) -> Lake:
    lake, rng = Lake(path), np.random.default_rng(8)
    if lake.exists():
        raise FileExistsError(f"{path} holds a lake already, or half of one. Remove it.")
    pairs = [(judge, rubric) for judge, rubrics in RUBRICS.items() for rubric in rubrics][:verdicts_per_run]
    lake.apply(_config(pairs))
    versions = {judge.name: judge.version for judge in lake.judges()}
    rubrics = pl.DataFrame(pairs, schema=["judge", "rubric"], orient="row")
    rubrics = rubrics.with_columns(judge_version=pl.col("judge").replace_strict(versions))
    texts = [msgspec.convert(run, Run) for run in sample_runs() if "status" not in run and "arm" not in run]
    templates = pl.DataFrame(columns_to_rows(to_columns(texts)))
    recent: list[pl.DataFrame] = []
    last_batch = max(runs - _RUNS_PER_COMMIT, 0)
    firsts = [*range(0, last_batch, _RUNS_PER_COMMIT), *range(last_batch, runs, _RUNS_PER_TINY_COMMIT)]
    for number, (first, stop) in enumerate(pairwise([*firsts, runs])):
        batch = _runs(rng, templates, days * (1 - np.arange(first, stop) / runs))
        lake.store.write(partial(_store, rng=rng, runs=batch, rubrics=rubrics, is_new=True))
        recent = [*recent[-_REGRADE_EVERY:], batch]
        if number % _REGRADE_EVERY == _REGRADE_EVERY - 1:
            lake.store.write(partial(_store, rng=rng, runs=recent[0], rubrics=rubrics, is_new=False))
    return lake


def _config(pairs: list[tuple[str, str]]) -> dict[str, object]:
    criteria = [{"name": "met", "description": "The run meets the rubric.", "max_points": 10}]
    judges = [
        {
            "name": judge,
            "model": "openai/gpt-6-luna",
            "api_base": "http://127.0.0.1:9/v1",  # Nothing is due, and nothing may ever be sent.
            "rubrics": [{"name": rubric, "criteria": criteria} for owner, rubric in pairs if owner == judge],
        }
        for judge in dict(pairs)
    ]
    rule = {"name": "all", "agents": "*", "judges": list(dict(pairs)), "sample_percent": 100}
    return {"judges": judges, "rules": [rule]}


def _runs(rng: np.random.Generator, templates: pl.DataFrame, ages: np.ndarray) -> pl.DataFrame:
    count = len(ages)
    days = ages + (rng.random(count) < _LATE_SHARE) * rng.uniform(0, 5, count)
    shares = 1 / np.arange(1, len(AGENTS) + 1)
    ids = [rng.bytes(16).hex() for _ in range(count)]
    return templates[rng.integers(len(templates), size=count)].with_columns(
        run_id=pl.Series(ids),
        log_key=pl.Series(map(log_key, ids)),
        agent=pl.Series(rng.choice(AGENTS, count, p=shares / shares.sum())),
        started_at=datetime.now(UTC)
        - pl.duration(microseconds=pl.Series((days * 86_400e6).astype(np.int64))),
        version=pl.Series([f"v{20 - int(day // 30)}" for day in days]),
        pair_id=pl.lit(None, pl.String),
        file=pl.lit("synthetic"),
    )


def _store(
    change: Change, rng: np.random.Generator, runs: pl.DataFrame, rubrics: pl.DataFrame, is_new: bool
) -> None:
    if is_new:
        stamps = {"row_id": pl.Series(new_row_ids(len(runs))), "sequence": change.sequence}
        change.append(RUNS, runs.with_columns(**stamps, ingested_at=pl.lit(change.now)).to_arrow())
    keys = runs.select("run_id", "agent", "arm", "campaign_id", "started_at")
    shared = {
        "grading_id": pl.format("{}-{}-{}", pl.col("run_id").str.head(16), "judge", pl.lit(change.sequence)),
        "mode": pl.lit("single"),
        "sample_percent": 100.0,
        "is_picked": False,
    }
    gradings = runs.select(*keys.columns, "content_hash", prompt="input", reply="output").drop("arm")
    gradings = gradings.join(rubrics.drop("rubric").unique(), how="cross").with_columns(
        **shared,
        rule=pl.lit("all"),
        status=pl.lit("completed"),
        sequence=change.sequence,
        queued_at=pl.lit(change.now),
        finished_at=pl.col("started_at") + timedelta(hours=1),
    )
    change.append(GRADINGS, gradings.to_arrow())
    verdicts = keys.select("run_id").join(rubrics, how="cross").with_columns(**shared)
    record_verdicts(change, _scored(rng, verdicts), keys.to_arrow())


def _scored(rng: np.random.Generator, verdicts: pl.DataFrame) -> pa.Table:
    count = len(verdicts)
    applies = pl.Series(rng.random(count) > 0.03)
    points = pl.when(applies).then(pl.Series(rng.binomial(10, rng.beta(4, 1, count)).astype(float)))
    verdicts = verdicts.with_columns(
        outcome=pl.when(applies).then(pl.lit("scored")).otherwise(pl.lit("not_applicable")),
        points=points,
        max_points=10.0,
        score=points / 10,
        reasoning=pl.Series(_REASONS).gather(rng.integers(len(_REASONS), size=count)),
    )
    evidence = pl.List(pl.Struct({"quote": pl.String, "is_found": pl.Boolean, "place": pl.String}))
    criterion = pl.struct(
        pl.lit("met").alias("name"),
        pl.when(pl.col("points") == 10).then(pl.lit("pass")).otherwise(pl.lit("partial")).alias("status"),
        *("points", "max_points", "reasoning"),
        pl.lit([], evidence).alias("evidence"),
    )
    return verdicts.with_columns(criteria=pl.concat_list(criterion)).to_arrow()


if __name__ == "__main__":
    print(kept_lake(*map(int, sys.argv[1:])).path)
