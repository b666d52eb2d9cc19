"""Grades given runs with given judges, whatever the rules sample: for campaigns, picks and trials."""

import asyncio
from collections.abc import Sequence

import pyarrow.compute as pc

from pipelines.grading.config import Judge
from pipelines.grading.definitions import version_of
from pipelines.grading.estimates import Estimate, estimate
from pipelines.grading.free_work import grade_free
from pipelines.grading.paid_work import grade_paid
from pipelines.grading.recording import Tally
from pipelines.grading.results import Assignment, Task
from pipelines.grading.work import Work, latest_grading
from pipelines.models.caller import Caller
from pipelines.models.ledger import text_table
from pipelines.progress import SILENT
from pipelines.run import Run
from warehouse.snapshot import Snapshot


def given_work(
    snapshot: Snapshot, run_ids: Sequence[str], assignments: Sequence[Assignment], *, again: bool
) -> Work:
    judges = [each.judge.name for each in assignments]
    rows = snapshot.query("grading/given", named=text_table("run_id", run_ids), judges=judges)
    return Work(rows if again else rows.filter(~pc.field("is_graded")), assignments, latest_grading(snapshot))


async def grade_runs(caller: Caller, run_ids: Sequence[str], judges: Sequence[Judge]) -> Tally:
    """Grade stored runs with each judge that has not completed a grading of them."""
    assignments, tally = [Assignment(judge, version_of(judge)) for judge in judges], Tally()
    work = await caller.ledger.read(lambda snapshot: given_work(snapshot, run_ids, assignments, again=False))
    free, free_tally = work.of(lambda judge: judge.is_free), Tally()
    await asyncio.gather(
        asyncio.to_thread(grade_free, caller.store, free, free_tally, SILENT),
        grade_paid(caller, work.of(lambda judge: not judge.is_free), tally),
    )
    tally.completed_by += free_tally.completed_by
    tally.failed_by += free_tally.failed_by
    return tally


def estimate_runs(runs: Sequence[Run], judges: Sequence[Judge]) -> list[Estimate]:
    some = runs[:: len(runs) // 100 + 1]
    return [
        estimate(judge, [Task("", Assignment(judge, ""), run) for run in some], len(runs)) for judge in judges
    ]
