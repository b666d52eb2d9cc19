"""Runs the judges that may cost money. Work is claimed in the lake first, so that no two jobs pay for it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from pipelines.grading.config import Judge
from pipelines.grading.llm_judge import LlmJudge
from pipelines.grading.python_judge import PythonJudge
from pipelines.grading.recording import Records, Tally, claim_row
from pipelines.grading.results import Result, Row, Task
from pipelines.grading.work import Work
from pipelines.models.caller import Caller
from pipelines.models.ledger import text_table
from pipelines.models.messages import BatchedError, PostponedError
from warehouse.change import Change
from warehouse.files import conform
from warehouse.tables.grading import OPEN_GRADINGS

_CLAIMS_AT_ONCE = 256
_FIRST_SAVE_SECONDS = 0.2
_SECONDS_BETWEEN_SAVES = 3

Grade = Callable[[Task, Callable[[], None], Callable[[Result], Awaitable[None]]], Awaitable[Result | None]]


@asynccontextmanager
async def judging(judge: Judge, caller: Caller) -> AsyncIterator[Grade]:
    if judge.python:
        function = PythonJudge(judge, caller)
        try:
            yield lambda task, on_start, store: function.grade(task, caller, on_start, store)
        finally:
            function.close()
    else:
        model = LlmJudge(judge, await caller.terms(judge.model_settings))
        yield lambda task, on_start, _: model.grade(task, caller, on_start)


async def grade_paid(caller: Caller, work: Work, tally: Tally) -> None:
    if not len(work):
        return
    desk = _Desk(caller, work, tally)
    try:
        async with asyncio.TaskGroup() as group:
            saving = group.create_task(desk.keep_saving())
            await asyncio.wait([group.create_task(desk.grade(*each)) for each in work.by_judge()])
            await caller.batches.submit()
            desk.has_ended.set()
            await saving
    except BaseExceptionGroup as errors:
        first: BaseException = errors
        while isinstance(first, BaseExceptionGroup):
            first = first.exceptions[0]
        raise first from first.__cause__
    for task in desk.batched:
        tally.held_back_by[task.assignment.judge.name] += task.subject not in caller.batches.submitted


class _Desk:
    """The claims that one list of work holds, and its results that are not stored yet."""

    def __init__(self, caller: Caller, work: Work, tally: Tally) -> None:
        self.has_ended = asyncio.Event()
        self.batched: list[Task] = []
        self._caller, self._work, self._tally = caller, work, tally
        self._claims: dict[str, Row] = {}
        self._changed: set[str] = set()
        self._finished: list[tuple[Task, Result]] = []
        self._saving = asyncio.Lock()
        self._done = 0

    async def grade(self, judge: Judge, work: Work) -> None:
        room, postponed, unclaimed = asyncio.Semaphore(2 * _CLAIMS_AT_ONCE), asyncio.Event(), len(work)

        async def one(task: Task) -> None:
            try:
                if result := await grade(task, partial(self._start, task), partial(self._store_now, task)):
                    self._finish(task, result)
            except BatchedError:
                self.batched.append(task)  # Its claim stays until the batch is in the lake.
            except PostponedError:
                postponed.set()
                self._tally.held_back_by[judge.name] += 1
                self._let_go(task)
            room.release()

        async with judging(judge, self._caller) as grade, asyncio.TaskGroup() as group:
            for part in work.parts(_CLAIMS_AT_ONCE):
                for _ in range(len(part)):
                    await room.acquire()
                is_spent = self._caller.limits.batch and self._caller.ledger.over_budget
                if postponed.is_set() or self._caller.is_stopping or is_spent:
                    break
                tasks = await self._claim(part)
                unclaimed -= len(part)
                self._done += len(part) - len(tasks)
                for _ in range(len(part) - len(tasks)):
                    room.release()
                for task in tasks:
                    group.create_task(one(task))
        self._tally.held_back_by[judge.name] += unclaimed

    async def keep_saving(self) -> None:
        seconds = _FIRST_SAVE_SECONDS
        while not self.has_ended.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self.has_ended.wait(), seconds)
            if await self._save():
                seconds = _SECONDS_BETWEEN_SAVES
        await self._save()

    async def _claim(self, part: Work) -> list[Task]:
        caller = self._caller
        tasks = await caller.ledger.read(lambda snapshot: part.tasks(part.read_runs(snapshot)))
        rows = conform(OPEN_GRADINGS, [claim_row(task, caller.job_id, "queued") for task in tasks])

        def decide(change: Change) -> list[Row]:
            free = change.snapshot.query("grading/claimable", wanted=rows, seen_through=part.seen_through)
            change.append(OPEN_GRADINGS, free.filter(~pc.field("is_stored")).drop_columns("is_stored"))
            return list(free.drop_columns("is_stored").to_pylist())

        claims = {claim["grading_id"]: claim for claim in await caller.write(decide)}
        self._claims |= claims
        run_ids = [claim["run_id"] for claim in claims.values()]
        await caller.ledger.read(partial(caller.ledger.recall, run_ids=run_ids))
        return [task for task in tasks if task.grading_id in claims]

    def _start(self, task: Task) -> None:
        self._claims[task.grading_id]["status"] = "running"
        self._changed.add(task.grading_id)

    def _let_go(self, task: Task) -> None:
        del self._claims[task.grading_id]
        self._changed.add(task.grading_id)

    def _finish(self, task: Task, result: Result) -> None:
        self._finished.append((task, result))
        self._let_go(task)
        self._done += 1
        if task.run.campaign_id is None:  # A campaign reports its own progress.
            self._caller.progress.update("Grading", self._done, len(self._work))

    async def _store_now(self, task: Task, result: Result) -> None:
        self._finish(task, result)
        await self._save()

    async def _save(self) -> bool:
        """Store the results and give up their claims, in one commit."""
        async with self._saving:
            if not self._changed:
                return False
            finished, changed, self._finished, self._changed = self._finished, self._changed, [], set()
            held = conform(OPEN_GRADINGS, [self._claims[each] for each in changed if each in self._claims])
            records = Records.of(finished, self._caller.job_id)

            def decide(change: Change) -> pa.Table:
                others = change.snapshot.query(
                    "grading/other_claims", changed=text_table("grading_id", changed)
                )
                change.replace(OPEN_GRADINGS, pa.concat_tables([conform(OPEN_GRADINGS, others), held]))
                return records.store(change, self._work.seen_through) if finished else records.gradings

            self._tally.count(await self._caller.write(decide))
            self._caller.release(task.subject for task, _ in finished)
            return True
