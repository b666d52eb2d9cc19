"""Tries a judge on some runs. Its calls are counted, and nothing else is stored."""

import asyncio
from collections.abc import Sequence

import pyarrow as pa

from pipelines.grading.config import Judge
from pipelines.grading.definitions import version_of
from pipelines.grading.free_work import read_part, results_of
from pipelines.grading.given import given_work
from pipelines.grading.paid_work import judging
from pipelines.grading.recording import Records
from pipelines.grading.results import Assignment, Result, Task
from pipelines.models.caller import Caller, Limits
from pipelines.models.messages import PostponedError
from pipelines.models.session import run_session
from pipelines.progress import Progress
from warehouse.errors import NotFoundError, VerdictlakeError
from warehouse.store import Store


def try_judge(
    store: Store, judge: Judge, run_ids: Sequence[str], limits: Limits, progress: Progress
) -> tuple[pa.Table, pa.Table]:
    """Give the gradings and the verdicts."""
    snapshot, assignment = store.snapshot(), Assignment(judge, version_of(judge), is_trial=True)
    work, runs, iterations = read_part(snapshot, given_work(snapshot, run_ids, [assignment], again=True))
    if missing := set(run_ids) - set(runs["run_id"].to_pylist()):
        raise NotFoundError(f'There is no run "{min(missing)}" in the lake.')
    tasks = work.tasks(runs)
    finished = list(results_of(work, runs, iterations)) if judge.is_free else []

    async def session(caller: Caller) -> None:
        async def keep(task: Task, result: Result) -> None:
            finished.append((task, result))
            progress.update("Trying the judge", len(finished), len(tasks))

        async def one(task: Task) -> None:
            if result := await grade(task, lambda: None, lambda result: keep(task, result)):
                await keep(task, result)

        async with judging(judge, caller) as grade:
            errors = await asyncio.gather(*map(one, tasks), return_exceptions=True)
        for error in filter(None, errors):
            if not isinstance(error, PostponedError):
                raise error
            raise VerdictlakeError(" ".join(caller.problems).replace(", and its work is still due", ""))
        caller.release(task.subject for task in tasks)

    if not judge.is_free:
        run_session(store, session, limits, progress, expected_calls=len(tasks))
    order = {run_id: place for place, run_id in enumerate(run_ids)}
    finished.sort(key=lambda pair: order[pair[0].run.run_id])
    records = Records.of(finished)
    agents = pa.array([task.run.agent for task, result in finished for _ in result.verdicts], pa.string())
    return records.gradings, records.verdicts.drop_columns("agent").append_column("agent", agents)
