"""A job's record in the lake: its lease, its share of the budget, its calls and their answers."""

import asyncio
import math
import os
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial
from itertools import count
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

import msgspec
import pyarrow as pa

from pipelines.models import jobs
from pipelines.models.messages import Answer, OverBudgetError, Subject
from pipelines.models.settings import Budget
from pipelines.outages import through_outage
from pipelines.progress import Progress
from warehouse.change import Change
from warehouse.snapshot import Snapshot
from warehouse.store import Store
from warehouse.tables import TEXT
from warehouse.tables.deletions import DELETED_RUNS
from warehouse.tables.spend import CALLS, JOBS, KEPT_ANSWERS

T = TypeVar("T")

_HEADROOM = 1.25
_SMALL_CHANGE_USD = 0.25
_CALLS_IN_A_RUSH = 8
_LINGER_SECONDS = 0.08
_RELEASES_PER_REWRITE = 5_000


class Room(NamedTuple):
    """What a job may still spend, calls in flight included, and the limit that sets it."""

    usd: float
    limit: str
    is_daily_budget: bool = False


class Ledger:
    def __init__(self, store: Store, progress: Progress, max_cost: float | None) -> None:
        self.store = store
        self.job_id = uuid4().hex[:16]
        self.calls = self.unpriced_calls = 0
        self.cost_usd = 0.0
        self.kept: dict[str, Answer] = {}
        self.is_taken_over = False
        self.over_budget: str | None = None
        """Why no more calls with a price are made."""
        self.is_over_daily_budget = False
        self._progress, self._max_cost = progress, max_cost
        self._allowance = self._counted = self._held = self._wanted = self._set_aside = 0.0
        self._renewed_at = self._patient_until = math.inf
        self._numbers = count()
        self._unstored: list[tuple[dict[str, Any], dict[str, Any] | None]] = []
        self._released: list[str] = []
        self._writing, self._storing, self._reserving = asyncio.Lock(), asyncio.Lock(), asyncio.Lock()
        self._has_settled = asyncio.Event()

    async def write(self, decide: Callable[[Change], T]) -> T:
        """Write one change at a time, through any outage. So `decide` must be safe to store twice."""
        async with self._writing:
            return await self._patiently(lambda: self.store.write(decide))

    async def read(self, look: Callable[[Snapshot], T]) -> T:
        return await self._patiently(lambda: look(self.store.snapshot()))

    def hurry(self, seconds: float) -> None:
        """Give up on a lake that cannot be reached after this long."""
        self._patient_until = min(self._patient_until, time.monotonic() + seconds)

    async def open(self) -> None:
        jobs.in_this_process.add(self.job_id)
        await self.write(partial(self._put_job, allowance=0))
        self._renewed_at = time.time()
        await self.read(self.recall)

    def recall(self, snapshot: Snapshot, run_ids: list[str] | None = None) -> None:
        """Learn the answers that other jobs paid for and left unused."""
        for row in snapshot.rows("spend/kept_answers", job_id=self.job_id, run_ids=run_ids):
            self.kept[row["key"]] = msgspec.json.decode(row["answer"], type=Answer)

    async def renew(self) -> None:
        """Renew the lease if that is due. A suspended job learns here that it was given up for dead."""
        if time.time() - self._renewed_at > jobs.RENEWAL.total_seconds():
            async with self._reserving:
                if time.time() - self._renewed_at > jobs.RENEWAL.total_seconds():
                    await self.write(partial(self._put_job, allowance=self._allowance))
                    self._renewed_at = time.time()

    async def reserve(self, usd: float) -> None:
        """Hold the most that a call can cost, waiting for calls in flight if they may leave enough."""
        if not usd:
            return
        self._wanted += usd
        try:
            async with self._reserving:
                while self._counted + self._held + usd > self._allowance:
                    if self.over_budget:
                        raise OverBudgetError(self.over_budget)
                    self._has_settled.clear()
                    await self._ask_for_more(usd)
        finally:
            self._wanted -= usd
        self._held += usd

    def settle(self, held_usd: float, counted_usd: float = 0) -> None:
        self._held = round(self._held - held_usd, 12)
        self._counted += counted_usd
        self._has_settled.set()

    def set_aside(self, usd: float) -> None:
        """Count what a batch may cost against this job's cap. In the budget, the batch's own rows hold it."""
        self._set_aside += usd

    def hold_back(self, reason: str, room: Room) -> None:
        self.over_budget, self.is_over_daily_budget = f"{reason} pass {room.limit}.", room.is_daily_budget

    def room(self, change: Change) -> Room:
        snapshot, rooms = change.snapshot, [Room(math.inf, "")]
        if (cap := self._max_cost) is not None:
            rooms.append(Room(cap - self._counted - self._set_aside, f"the cap of ${cap:g} on this job"))
        body = snapshot.rows("spend/budget")[0]["body"]
        if (budget := Budget.model_validate_json(body).usd_per_day) is not None:
            taken = snapshot.rows("spend/taken_today", now=change.now, job_id=self.job_id)[0]
            left = budget - taken["usd"] - (self._counted - taken["own_stored_usd"])
            rooms.append(Room(left, f"the daily budget of ${budget:g}", is_daily_budget=True))
        return min(rooms)

    def note(
        self,
        model: str,
        subject: Subject,
        key: str | None,
        answer: Answer | None,
        most_usd: float,
        *,
        is_batched: bool = False,
    ) -> float:
        """Put a call on the list for `store_noted`, and give what it counts against the budget."""
        now, cost = datetime.now(UTC), answer.cost_usd if answer else None
        self.calls += 1
        self.unpriced_calls += cost is None
        self.cost_usd += cost or 0
        call = {name: getattr(subject, name) for name in ("agent", "judge", "purpose", "campaign_id")}
        call |= {"job_id": self.job_id, "number": next(self._numbers), "called_at": now, "model": model}
        call |= {
            "cost_usd": cost,
            "counted_usd": most_usd if cost is None else cost,
            "is_batched": is_batched,
        }
        if answer:
            call |= {"input_tokens": answer.input_tokens, "output_tokens": answer.output_tokens}
        self._unstored.append(
            (call, _kept_row(key, subject, answer, self.job_id) if key and answer else None)
        )
        return float(call["counted_usd"])

    async def store_noted(
        self, with_them: Callable[[Change], None] | None = None, *, may_linger: bool = False
    ) -> None:
        """Return once every noted call is in the lake. Calls that end during one write share the next."""
        mine = self._unstored
        async with self._storing:
            if with_them or (mine is self._unstored and mine):
                if may_linger and len(mine) >= _CALLS_IN_A_RUSH:
                    await asyncio.sleep(_LINGER_SECONDS)  # Writing without pause would take most of a core.
                noted, self._unstored = self._unstored, []
                tries = count()
                await self.write(lambda change: self._store(change, noted, with_them, bool(next(tries))))

    def release(self, keys: Iterable[str]) -> None:
        self._released += keys

    async def tidy(self) -> None:
        if len(self._released) >= _RELEASES_PER_REWRITE + len(self.kept):
            released, self._released = self._released, []
            await self.write(partial(_drop_answers, keys=released))

    async def close(self) -> None:
        def decide(change: Change) -> None:
            _drop_answers(change, self._released)
            others = [job for job in change.snapshot.rows("spend/jobs") if job["job_id"] != self.job_id]
            change.replace(JOBS, others)

        try:
            await self.store_noted()
            await self.write(decide)
        finally:
            jobs.in_this_process.discard(self.job_id)

    async def _patiently(self, step: Callable[[], T]) -> T:
        return await asyncio.to_thread(
            through_outage, step, self._progress, lambda: time.monotonic() > self._patient_until
        )

    async def _ask_for_more(self, usd: float) -> None:
        counted, held, wanted = self._counted, self._held, self._wanted

        def decide(change: Change) -> tuple[float, Room]:
            room = self.room(change)
            # Each increase is a write that calls wait for, so a job never asks for mere cents.
            asked = max((held + wanted) * _HEADROOM, held + min(_SMALL_CHANGE_USD, room.usd / 40))
            # Half is left for a job beside this one, or for the one after it if this one is killed.
            share = min(asked, max(room.usd / 2, usd), room.usd)
            if share < held + usd or counted + share <= self._allowance:
                return self._allowance, room
            self._put_job(change, counted + share + 1e-12)
            return counted + share + 1e-12, room

        before = self._allowance
        self._allowance, room = await self.write(decide)
        if self._allowance == before and not self._has_settled.is_set():
            if held:
                await self._has_settled.wait()
            else:
                self.hold_back(f"The next call could cost up to ${usd:.2g}, and so", room)

    def _put_job(self, change: Change, allowance: float) -> None:
        """Write this job's row, and clear away dead jobs."""
        rows = {job["job_id"]: job for job in change.snapshot.rows("spend/jobs")}
        own = rows.pop(self.job_id, None)
        if own is None and self._renewed_at < math.inf:
            self.is_taken_over = True
            return
        dead = [job for job in rows.values() if not jobs.is_alive(job)]
        if dead:
            # Nobody knows what its last calls cost, so all that it held counts against the budget.
            change.append(
                CALLS, change.snapshot.query("spend/abandoned", dead=[job["job_id"] for job in dead])
            )
        own = own or {"job_id": self.job_id, "started_at": change.now}
        own |= {"machine": jobs.this_machine(), "process": jobs.process_name(os.getpid())}
        own |= {"allowance_usd": allowance, "renewed_at": change.now}
        change.replace(JOBS, [own, *(job for job in rows.values() if job not in dead)])

    def _store(
        self,
        change: Change,
        noted: list[tuple[dict[str, Any], dict[str, Any] | None]],
        with_them: Callable[[Change], None] | None,
        is_repeat: bool,
    ) -> None:
        snapshot, calls = change.snapshot, [call for call, _ in noted]
        # A write that seemed to fail may have reached the store.
        if is_repeat and calls and snapshot.rows("spend/has_call", **calls[0]):
            return
        if with_them:
            with_them(change)
        change.append(CALLS, calls)
        change.append(KEPT_ANSWERS, without_deleted(snapshot, [kept for _, kept in noted if kept]))


def _kept_row(key: str, subject: Subject, answer: Answer, job_id: str) -> dict[str, Any]:
    row = {"key": key, "run_id": subject.run_id, "paired_run_id": subject.paired_run_id, "job_id": job_id}
    return row | {"answer": msgspec.json.encode(answer).decode(), "kept_at": datetime.now(UTC)}


def without_deleted(snapshot: Snapshot, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Drop the rows of runs that were deleted while the job worked on them."""
    if not snapshot.files(DELETED_RUNS):
        return rows
    named = [row[column] for row in rows for column in ("run_id", "paired_run_id")]
    gone = {row["run_id"] for row in snapshot.rows("spend/deleted", named=text_table("run_id", named))}
    return [row for row in rows if row["run_id"] not in gone and row["paired_run_id"] not in gone]


def text_table(column: str, values: Iterable[str | None]) -> pa.Table:
    return pa.table({column: pa.array(values, TEXT)})


def _drop_answers(change: Change, keys: list[str]) -> None:
    if keys:
        released = text_table("key", keys)
        change.replace(
            KEPT_ANSWERS, change.snapshot.query("spend/still_kept", released=released, now=change.now)
        )
