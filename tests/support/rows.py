"""Puts exact runs and verdicts into a lake, for tests of what reads them."""

from datetime import UTC, datetime
from uuid import uuid4

from pipelines.run import Run
from pipelines.run_rows import to_rows
from warehouse.tables.runs import RUNS
from warehouse.verdicts import record_verdicts


def a_run(started_at="2026-12-01T12:00:00Z", **fields):
    if isinstance(started_at, str):
        started_at = datetime.fromisoformat(started_at)
    defaults = {"run_id": uuid4().hex, "agent": "billing", "input": "Why?", "output": "Because."}
    return Run(started_at=started_at.replace(tzinfo=started_at.tzinfo or UTC), **defaults | fields)


def a_verdict(run, score, **fields):
    """A sampled verdict from a grading of its own. `score` may also be "failed" or "not_applicable"."""
    result = {"outcome": score} if isinstance(score, str) else {"outcome": "scored", "score": score}
    defaults = {"judge": "q", "rubric": "accuracy", "sample_percent": 100, "grading_id": uuid4().hex}
    return {"run_id": run.run_id, **defaults, **result, **fields}


def store_runs(lake, runs):
    lake.store.write(lambda change: change.append(RUNS, to_rows(runs, change)))
    return runs


def store_verdicts(lake, verdicts):
    return lake.store.write(lambda change: record_verdicts(change, verdicts))


def add_verdicts(lake, scores, *, at="2026-12-01T12:00:00Z", agent="billing", arm="production", **fields):
    """Store one new run with one verdict for each score, and give the runs."""
    runs = store_runs(lake, [a_run(at, agent=agent, arm=arm) for _ in scores])
    store_verdicts(lake, [a_verdict(run, score, **fields) for run, score in zip(runs, scores, strict=True)])
    return runs
