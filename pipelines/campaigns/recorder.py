"""Stores a campaign's answers as they come, many to a commit, and has them graded in waves meanwhile."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from typing import Self

from pipelines.campaigns import records
from pipelines.campaigns.plan import Plan
from pipelines.campaigns.records import Slot
from pipelines.grading.config import Judge
from pipelines.grading.given import grade_runs
from pipelines.grading.graders import IterationGrader
from pipelines.models.caller import Caller
from pipelines.models.messages import Subject
from pipelines.run import Run

_COMMIT_SECONDS = 0.3
_WAVE_SECONDS = 2
# Each wave makes commits of its own, so when grading lags, fewer and larger ones catch up sooner.
_WAVES_AT_ONCE = 2


class Recorder:
    def __init__(self, caller: Caller, campaign_id: str, plan: Plan) -> None:
        self._caller, self._id, self._total = caller, campaign_id, plan.answer_count
        # Iterations can be compared only once all are there, and a failed run has nothing else to grade.
        self._last_judges = [judge for judge in plan.judges if isinstance(judge.grader, IterationGrader)]
        self._judges = [judge for judge in plan.judges if judge not in self._last_judges]
        self._judges_of_failures = [judge for judge in plan.judges if judge.name == "completion"]
        # A model's answers are safe in the caller's keeping until they are stored.
        self._commit_seconds = _WAVE_SECONDS if all(each.model for each in plan.targets) else _COMMIT_SECONDS
        self._waiting: list[tuple[Slot, Run, Subject]] = []
        self._answered: list[str] = []
        self._failed: list[str] = []
        self._sent_to_grading = 0
        self._graded = 0
        self._waves: list[asyncio.Task[None]] = []
        self._committing, self._closing = asyncio.Lock(), asyncio.Event()
        self.stored: set[Slot] = set()
        self.held_back = 0

    async def __aenter__(self) -> Self:
        snapshot = await asyncio.to_thread(self._caller.store.snapshot)
        for row in snapshot.rows("campaigns/answers", campaign_id=self._id, position=None):
            self._note(
                Slot(row["target"], row["position"], row["iteration"]), row["run_id"], row["is_failed"]
            )
        self._upkeep = asyncio.create_task(self._keep_up())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._closing.set()
        await self._upkeep
        await self.flush()
        self._start_wave()
        waves = [*self._waves, self._grade(self._failed, self._judges_of_failures)]
        if len(self.stored) == self._total:
            waves.append(self._grade(self._answered, self._last_judges))
        await asyncio.gather(*waves)

    def add(self, slot: Slot, run: Run, subject: Subject) -> None:
        self._waiting.append((slot, run, subject))

    async def flush(self) -> None:
        """Return once all that was added is in the lake."""
        wanted = self._waiting
        async with self._committing:
            # A job that was thought dead has a successor, which asks for the same answers.
            if not wanted or wanted is not self._waiting or self._caller.ledger.is_taken_over:
                return
            self._waiting = []
            await self._caller.write(partial(records.store_answers, answers=[each[:2] for each in wanted]))
            self._caller.release(subject for _, _, subject in wanted)
            for slot, run, _ in wanted:
                self._note(slot, run.run_id, run.status != "completed")
            self._caller.progress.update("Answers", len(self.stored), self._total)

    def _note(self, slot: Slot, run_id: str, is_failed: bool) -> None:
        self.stored.add(slot)
        (self._failed if is_failed else self._answered).append(run_id)

    async def _keep_up(self) -> None:
        last_wave = time.monotonic()
        try:
            while not self._closing.is_set():
                await self.flush()
                has_room = sum(not wave.done() for wave in self._waves) < _WAVES_AT_ONCE
                if has_room and time.monotonic() - last_wave >= _WAVE_SECONDS:
                    last_wave = time.monotonic()
                    self._start_wave()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), self._commit_seconds)
        except Exception:
            self._caller.stop()  # Answers that cannot be stored must not be asked for.
            raise

    def _start_wave(self) -> None:
        async def wave(run_ids: list[str]) -> None:
            await self._grade(run_ids, self._judges)
            self._graded += len(run_ids)
            self._caller.progress.update("Graded", self._graded, self._total - len(self._failed))

        if run_ids := self._answered[self._sent_to_grading :]:
            self._sent_to_grading += len(run_ids)
            self._waves.append(asyncio.create_task(wave(run_ids)))

    async def _grade(self, run_ids: list[str], judges: list[Judge]) -> None:
        if run_ids and judges:
            tally = await grade_runs(self._caller, run_ids, judges)
            self.held_back += tally.held_back
