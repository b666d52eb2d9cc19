"""Fills a lake with synthetic logs, and has the real graders grade them."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import msgspec

from pipelines.alerts.channels import WEBHOOKS_VARIABLE
from pipelines.progress import SILENT, Progress
from verdictlake.lake import Lake
from verdictlake.samples import DEMO_CAMPAIGN
from verdictlake.samples.traffic import sample_runs
from warehouse.errors import VerdictlakeError

_MODEL_SAMPLE_PERCENT = 2


def demo(
    path: str | os.PathLike[str] | None = "demo-lake",
    *,
    days: int = 90,
    runs_per_day: int = 120,
    model: str | None = None,
    campaign: bool = True,
    progress: Progress = SILENT,
) -> Lake:
    """Make a lake of synthetic runs, or bring one up to date. `model` adds an LLM judge on a small sample."""
    lake = Lake(path)
    [earlier] = lake.store.snapshot().rows("demo/earlier") if lake.exists() else [{}]
    if earlier.get("real_runs"):
        raise VerdictlakeError(
            f"The lake at {lake.path} holds real runs, and synthetic ones would spoil its figures. "
            "Give the demo a lake of its own: --lake demo-lake. Nothing was changed."
        )
    if model:
        lake.apply(_model_config(model))
    lake.apply(Path(__file__).with_name("demo-judges.yaml"))
    with TemporaryDirectory() as folder:
        log = Path(folder, "synthetic-runs.jsonl")
        runs = list(sample_runs(days, runs_per_day, earlier.get("first_day")))
        log.write_bytes(msgspec.json.Encoder().encode_lines(runs))
        progress.say(f"Generated {len(runs):,} synthetic runs. Reading and grading them.")
        lake.ingest(log, progress=progress)
    with patch.dict(os.environ, {WEBHOOKS_VARIABLE: ""}):  # A made-up regression must alarm nobody.
        graded = lake.grade(since="all" if model else None, progress=progress)
    if graded.failed:
        progress.say(f"{graded.failed:,} gradings failed. The judge's page gives each cause.")
    if campaign and not earlier.get("first_day"):
        lake.run_campaign(DEMO_CAMPAIGN, progress=progress)
    return lake


def _model_config(model: str) -> dict[str, Any]:
    criteria = [
        {"name": "correct", "description": "The answer agrees with the tool results.", "max_points": 10},
        {"name": "complete", "description": "Every part of the request is dealt with.", "max_points": 5},
    ]
    judge = {
        "name": "answer-quality",
        "model": model,
        "rubrics": [{"name": "accuracy", "criteria": criteria}],
    }
    rule = {"name": "sample", "agents": "*", "judges": judge["name"], "sample_percent": _MODEL_SAMPLE_PERCENT}
    return {"judges": [judge], "rules": [rule]}
