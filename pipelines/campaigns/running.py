"""Runs a campaign: prepares its data, asks its targets, and has each answer stored and graded."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import AsyncExitStack, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any

from pipelines.campaigns import data, records
from pipelines.campaigns.asking import Asker, open_target
from pipelines.campaigns.catalog import remember
from pipelines.campaigns.config import Target
from pipelines.campaigns.conversation import context_of
from pipelines.campaigns.plan import Plan
from pipelines.campaigns.recorder import Recorder
from pipelines.campaigns.records import Slot
from pipelines.campaigns.targets import Conversation
from pipelines.campaigns.toolbox import Data, Toolbox
from pipelines.executor import start_workers
from pipelines.models.caller import Caller, Limits
from pipelines.models.messages import PostponedError, Subject
from pipelines.models.session import run_session
from pipelines.progress import Progress
from warehouse.change import Change
from warehouse.errors import StorageError, VerdictlakeError
from warehouse.snapshot import Snapshot
from warehouse.store import Store
from warehouse.tables.campaigns import CAMPAIGN_STATES

_CANCEL_POLL_SECONDS = 0.5
_CHEAPER_THAN_A_COMMIT_MS = 20


@dataclass(frozen=True)
class Start:
    """Which campaign a plan runs as. By default, an unfinished one of the same plan, or else a new one."""

    campaign_id: str | None = None
    is_fresh: bool = False
    on_start: Callable[[str], None] = lambda _: None


def run_campaign(store: Store, plan: Plan, start: Start, limits: Limits, progress: Progress) -> str:
    """Give the campaign's id once it has ended. `limits.max_cost` covers its earlier jobs' calls too."""
    fingerprint = records.fingerprint(plan)
    cap, spent = _cap_and_spent(store, fingerprint, start, limits.max_cost)
    if cap is not None:
        plan = plan.model_copy(update={"max_cost": cap})
        limits = replace(limits, max_cost=max(0, round(cap - spent, 9)))
    graded_by_model = sum(not judge.is_free for judge in plan.judges) * plan.answer_count
    asked_of_model = sum(bool(target.model) for target in plan.targets) * len(plan.tests) * plan.iterations
    needs_workers = limits.cluster is not None and not all(target.model for target in plan.targets)
    with start_workers(cluster=limits.cluster) if needs_workers else nullcontext() as workers:
        return run_session(
            store,
            lambda caller: _Job(caller, plan, fingerprint, workers.executor if workers else None).run(start),
            limits,
            progress,
            expected_calls=graded_by_model + asked_of_model,
        )


def _cap_and_spent(
    store: Store, fingerprint: str, start: Start, cap: float | None
) -> tuple[float | None, float]:
    """A resumed campaign keeps its cap, unless it is given another."""
    if not store.exists():
        return cap, 0
    snapshot = store.snapshot()
    if not (earlier := _to_resume(snapshot, fingerprint, start)):
        return cap, 0
    spent = records.cost_of(snapshot, earlier["campaign_id"]) or 0
    return records.max_cost_of(snapshot, earlier) if cap is None else cap, spent


def _to_resume(snapshot: Snapshot, fingerprint: str, start: Start) -> records.Row | None:
    known = [] if start.is_fresh else records.all_campaigns(snapshot, start.campaign_id)
    earlier = next((row for row in known if row["fingerprint"] == fingerprint), None)
    if not start.campaign_id:
        return earlier if earlier and earlier["status"] in ("interrupted", "stopped") else None
    if earlier is None:
        raise VerdictlakeError(
            f'The code or data of "{start.campaign_id}" has changed since it began, so its answers '
            "would be of two kinds. Start it anew."
        )
    if earlier["status"] in records.ACTIVE:
        raise VerdictlakeError(f'"{start.campaign_id}" is running already.')
    return earlier


class _Job:
    def __init__(self, caller: Caller, plan: Plan, fingerprint: str, cluster: Executor | None) -> None:
        self._caller, self._plan, self._fingerprint, self._cluster = caller, plan, fingerprint, cluster
        self._tests = [(test, each) for each in plan.sets for test in each.tests]
        self._data: dict[str, Data] = {}
        self._id = ""

    async def run(self, start: Start) -> str:
        caller, judges = self._caller, self._plan.judges
        async with AsyncExitStack() as stack:
            wants_ttft = any(judge.name == "ttft" for judge in judges)
            askers = [
                await open_target(each, caller, self._cluster, stack, wants_ttft)
                for each in self._plan.targets
            ]
            for judge in judges:
                if not judge.is_free:
                    await caller.check(judge.model_settings)
            self._id, is_resumed = await caller.write(lambda change: self._claim(change, start))
            caller.progress.say(
                f"Resuming {self._id}, an unfinished campaign of the same plan. To start anew, use --fresh."
                if is_resumed and not start.campaign_id
                else f"{'Resuming' if is_resumed else 'Started'} {self._id}."
            )
            start.on_start(self._id)
            stack.callback(asyncio.create_task(self._watch_for_cancel()).cancel)
            try:
                await self._prepare_data()
                is_done = await self._ask_and_grade(askers)
            except VerdictlakeError as error:
                await self._finish(False, str(error))
                raise
            await self._finish(is_done, " ".join(caller.problems))
        return self._id

    def _claim(self, change: Change, start: Start) -> tuple[str, bool]:
        earlier = _to_resume(change.snapshot, self._fingerprint, start)
        campaign_id = (
            earlier["campaign_id"] if earlier else records.create(change, self._plan, self._fingerprint)
        )
        state = {
            "status": "preparing",
            "message": None,
            "is_cancel_asked": False,
            "job_id": self._caller.job_id,
        }
        records.update(change, campaign_id, **state)
        remember(change, self._plan)
        change.audit(
            "resume campaign" if earlier else "run campaign",
            campaign_id,
            targets=[target.description for target in self._plan.targets],
            answers=self._plan.answer_count,
        )
        return campaign_id, earlier is not None

    async def _watch_for_cancel(self) -> None:
        seen = None

        def is_asked() -> bool:
            nonlocal seen
            snapshot = self._caller.store.snapshot()
            seen, before = snapshot.commit.changed_in(CAMPAIGN_STATES.name), seen
            return seen != before and bool(records.state_of(snapshot, self._id)["is_cancel_asked"])

        while True:
            await asyncio.sleep(_CANCEL_POLL_SECONDS)
            with suppress(StorageError):
                if await asyncio.to_thread(is_asked):
                    return self._caller.stop()

    async def _prepare_data(self) -> None:
        statuses, said = data.prepare(self._plan.sets, self._data), []
        while (status := await asyncio.to_thread(next, statuses, None)) is not None:
            for each in status:
                if each not in said and each["status"] in ("loading", "ready"):
                    self._caller.progress.say(f'Data set "{each["name"]}": {each["status"]}.')
            is_ready = all(each["status"] == "ready" for each in status)
            await self._update(data=(said := status), status="running" if is_ready else "preparing")

    async def _ask_and_grade(self, askers: list[Asker]) -> bool:
        """Say whether nothing is left to do."""
        async with Recorder(self._caller, self._id, self._plan) as recorder:
            workers = []
            for number, (target, ask) in enumerate(zip(self._plan.targets, askers, strict=True), 1):
                slots = (
                    Slot(target.name, n + 1, i + 1)
                    for n in range(len(self._tests))
                    for i in range(self._plan.iterations)
                )
                left = iter([slot for slot in slots if slot not in recorder.stored])
                # A model's calls wait for their turn in the caller, which adapts to the provider.
                limits = self._caller.limits
                count = limits.slots if target.model else limits.concurrency or target.concurrency
                workers += [self._work_through(left, number, target, ask, recorder) for _ in range(count)]
            await self._caller.unless_abandoned(asyncio.ensure_future(asyncio.gather(*workers)))
        return len(recorder.stored) == self._plan.answer_count and not recorder.held_back

    async def _work_through(
        self, slots: Iterator[Slot], number: int, target: Target, ask: Asker, recorder: Recorder
    ) -> None:
        while not self._caller.is_stopping and (slot := next(slots, None)):
            test, test_set = self._tests[slot.position - 1]
            run_id = records.run_id_of(self._id, number, slot)
            subject = Subject(run_id, target.name, purpose="target", campaign_id=self._id)
            toolbox = Toolbox(test_set.tools, self._data[test_set.name], test, self._plan.max_steps)
            try:
                run = await ask(test, Conversation(subject, context_of(test, test_set), toolbox))
            except PostponedError:
                return
            recorder.add(slot, run, subject)
            # A kill then loses only the answers under way. The caller has kept a model's already.
            if not target.model and (run.error or (run.duration_ms or 0) > _CHEAPER_THAN_A_COMMIT_MS):
                await recorder.flush()

    async def _update(self, **fields: Any) -> None:
        await self._caller.write(lambda change: records.update(change, self._id, **fields))

    async def _finish(self, is_done: bool, message: str) -> None:
        def decide(change: Change) -> None:
            is_cancelled = records.state_of(change.snapshot, self._id)["is_cancel_asked"]
            status = "completed" if is_done else "cancelled" if is_cancelled else "stopped"
            cost = records.cost_of(change.snapshot, self._id)
            records.update(change, self._id, status=status, message=message or None, cost_usd=cost)

        await self._caller.write(decide)
