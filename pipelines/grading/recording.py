"""Turns results into rows, and stores those that are still wanted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from pipelines.grading.results import Result, Row, Task
from warehouse.change import Change
from warehouse.files import conform
from warehouse.tables.grading import COMPARISONS, GRADINGS
from warehouse.tables.verdicts import VERDICTS
from warehouse.verdicts import record_verdicts


@dataclass
class Tally:
    """What became of a job's work, by judge."""

    completed_by: Counter[str] = field(default_factory=Counter)
    failed_by: Counter[str] = field(default_factory=Counter)
    held_back_by: Counter[str] = field(default_factory=Counter)
    errors: dict[str, str] = field(default_factory=dict)
    """One cause of failure for each judge."""

    @property
    def completed(self) -> int:
        return self.completed_by.total()

    @property
    def failed(self) -> int:
        return self.failed_by.total()

    @property
    def held_back(self) -> int:
        return self.held_back_by.total()

    def count(self, stored: pa.Table) -> None:
        groups = stored.group_by(["judge", "status"]).aggregate([("status", "count"), ("error", "max")])
        for group in groups.to_pylist():
            counts = self.failed_by if group["status"] == "failed" else self.completed_by
            counts[group["judge"]] += group["status_count"]
            if group["error_max"]:
                self.errors[group["judge"]] = group["error_max"]


@dataclass(frozen=True)
class Records:
    gradings: pa.Table
    verdicts: pa.Table
    comparisons: pa.Table

    @classmethod
    def of(cls, finished: Iterable[tuple[Task, Result]], job_id: str | None = None) -> Self:
        gradings, verdicts, comparisons, now = [], [], [], datetime.now(UTC)
        for task, result in finished:
            grading = claim_row(task, job_id, "failed" if result.error else "completed")
            shared = {name: grading[name] for name in _SHARED_WITH_VERDICTS}
            verdicts += [verdict | shared for verdict in result.verdicts]
            comparisons += [comparison | grading for comparison in result.comparisons]
            grading.update(content_hash=task.content_hash, error=result.error, duration_ms=result.duration_ms)
            gradings.append(grading | _model_fields(task, result) if result.prompt else grading)
        finished_at = pa.repeat(now, len(gradings))
        table = _with(conform(GRADINGS, gradings), "finished_at", finished_at)
        return cls(table, conform(VERDICTS, verdicts), conform(COMPARISONS, comparisons))

    @classmethod
    def joined(cls, parts: Sequence["Records"]) -> Self:
        names = ("gradings", "verdicts", "comparisons")
        return cls(*(pa.concat_tables(getattr(part, name) for part in parts) for name in names))

    def store(self, change: Change, seen_through: int) -> pa.Table:
        """Give the gradings that are in the lake now. It is safe to repeat.

        A run that was deleted, or that another job has graded since the sequence `seen_through`, is left out.
        """
        keys = self.gradings.select(["grading_id", "run_id", "paired_run_id", "judge", "mode", "is_picked"])
        fates = change.snapshot.query("grading/unwanted", finished=keys, seen_through=seen_through)
        gradings, verdicts, comparisons = (
            _without(rows, fates) for rows in (self.gradings, self.verdicts, self.comparisons)
        )
        change.append(GRADINGS, _with(gradings, "sequence", pa.repeat(change.sequence, len(gradings))))
        change.append(COMPARISONS, comparisons)
        record_verdicts(change, verdicts)
        return _without(self.gradings, fates.filter(~pc.field("is_stored")))


_SHARED_WITH_VERDICTS = (
    "grading_id",
    "run_id",
    "judge",
    "judge_version",
    "mode",
    "sample_percent",
    "is_picked",
)


def claim_row(task: Task, job_id: str | None, status: str) -> Row:
    run, assignment = task.run, task.assignment
    return {
        "grading_id": task.grading_id,
        "job_id": job_id,
        "run_id": run.run_id,
        "agent": run.agent,
        "campaign_id": run.campaign_id,
        "started_at": run.started_at,
        "judge": assignment.judge.name,
        "judge_version": assignment.version,
        "mode": "pair" if task.paired else "single",
        "paired_run_id": task.paired.run_id if task.paired else None,
        "rule": assignment.rule,
        "sample_percent": assignment.sample_percent,
        "is_picked": assignment.is_picked,
        "status": status,
        "queued_at": task.queued_at,
    }


def _model_fields(task: Task, result: Result) -> Row:
    def total(name: str) -> Any:
        values = [getattr(answer, name) for answer in result.answers]
        return None if None in values or not values else sum(values)

    replies = [answer.text or answer.refusal or "" for answer in result.answers]
    return {name: total(name) for name in ("input_tokens", "output_tokens", "cost_usd")} | {
        "model": task.assignment.judge.model,
        "calls": len(result.answers),
        "is_shortened": result.is_shortened,
        "prompt": result.prompt,
        "reply": "\n\n".join(replies) or None,
        "analysis": result.analysis,
    }


def _with(rows: pa.Table, name: str, values: pa.Array) -> pa.Table:
    index = rows.schema.get_field_index(name)
    return rows.set_column(index, name, values.cast(rows.schema.field(index).type))


def _without(rows: pa.Table, unwanted: pa.Table) -> pa.Table:
    if not len(unwanted):
        return rows
    return rows.filter(~pc.field("grading_id").isin(unwanted["grading_id"].combine_chunks()))
