"""Half-price batches: one job submits requests, and a later one turns their results into kept answers."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import Any, NoReturn
from uuid import uuid4

import msgspec

from pipelines.models import jobs, provider
from pipelines.models.lanes import Lanes
from pipelines.models.ledger import Ledger, without_deleted
from pipelines.models.messages import BatchedError, Fault, Request, Subject
from pipelines.models.settings import Model
from pipelines.models.terms import BATCH_DISCOUNT, Terms
from pipelines.progress import Progress
from warehouse.change import Change
from warehouse.tables.spend import BATCHED_CALLS

_MOST_REQUESTS = 10_000
_MOST_BYTES = 100 * 2**20
_SUBJECT = ("run_id", "paired_run_id", "agent", "judge", "purpose")


@dataclass
class _Draft:
    requests: dict[str, tuple[Request, Subject]] = field(default_factory=dict)
    size: int = 0


class Batches:
    def __init__(
        self, ledger: Ledger, lanes: Lanes, terms: Callable[[Model], Awaitable[Terms]], progress: Progress
    ) -> None:
        self.submitted: set[Subject] = set()
        self.problems: list[str] = []
        self._ledger, self._lanes, self._terms, self._progress = ledger, lanes, terms, progress
        self._drafts: dict[str, _Draft] = defaultdict(_Draft)

    async def add(self, model: Model, key: str, request: Request, subject: Subject) -> NoReturn:
        draft = self._drafts[settings := model.model_dump_json()]
        draft.requests[key] = (request, subject)
        draft.size += request.size
        if len(draft.requests) >= _MOST_REQUESTS or draft.size >= _MOST_BYTES:
            await self._submit(settings, self._drafts.pop(settings))
        raise BatchedError

    async def submit(self) -> None:
        while self._drafts:
            await self._submit(*self._drafts.popitem())

    async def collect(self) -> None:
        """Take the results of every batch that has ended. What one left unanswered is due again."""
        rows = await self._ledger.read(lambda snapshot: snapshot.rows("spend/batches"))
        submissions = defaultdict(list)
        for row in rows:
            submissions[row["submission"]].append(row)
        for submission, calls in submissions.items():
            # The job that is named on a batch is submitting or collecting it.
            if await self._ledger.write(partial(self._adopt, submission)):
                await self._collect(submission, calls)

    async def _submit(self, settings: str, draft: _Draft) -> None:
        model, submission = Model.model_validate_json(settings), uuid4().hex
        terms = await self._terms(model)
        rows = [
            {name: getattr(subject, name) for name in _SUBJECT}
            | {"key": key, "submission": submission, "job_id": self._ledger.job_id, "model": settings}
            | {"reserved_usd": terms.most_usd(model, request) * BATCH_DISCOUNT}
            for key, (request, subject) in draft.requests.items()
        ]
        if not (rows := await self._ledger.write(partial(self._reserve, rows))):
            return
        self._ledger.set_aside(sum(row["reserved_usd"] for row in rows))
        requests = {row["key"]: draft.requests[row["key"]][0] for row in rows}
        batch = await self._lanes.run(provider.submit_batch, model, terms, requests, submission)
        if isinstance(batch, Fault):
            self.problems.append(
                f"A batch for {model.model} was not accepted, and stays due. {batch.message}"
            )
            if batch.kind in ("setup", "refused", "busy"):  # After any other, the batch may exist.
                await self._ledger.write(partial(_drop, submission))
            return
        await self._ledger.write(partial(_update, submission, {"batch_id": batch.id}))
        self.submitted |= {draft.requests[key][1] for key in requests}

    def _reserve(self, rows: list[dict[str, Any]], change: Change) -> list[dict[str, Any]]:
        stored = [
            row for row in change.snapshot.rows("spend/batches") if row["submission"] == rows[0]["submission"]
        ]
        if stored:
            return stored
        room = self._ledger.room(change)
        totals = accumulate(row["reserved_usd"] for row in rows)
        fitting = [row for row, total in zip(rows, totals, strict=True) if total <= max(room.usd, 0)]
        if len(fitting) < len(rows):
            self._ledger.hold_back("A larger batch could", room)
        fitting = without_deleted(change.snapshot, fitting)
        change.append(BATCHED_CALLS, [row | {"submitted_at": change.now} for row in fitting])
        return fitting

    def _adopt(self, submission: str, change: Change) -> bool:
        owners = {
            row["job_id"] for row in change.snapshot.rows("spend/batches") if row["submission"] == submission
        }
        if not owners or owners & {*jobs.living_jobs(change.snapshot)} - {self._ledger.job_id}:
            return False
        _update(submission, {"job_id": self._ledger.job_id}, change)
        return True

    async def _collect(self, submission: str, calls: list[dict[str, Any]]) -> None:
        model, batch_id = Model.model_validate_json(calls[0]["model"]), calls[0]["batch_id"]
        terms = await self._terms(model)
        batch = (
            provider.Batch(batch_id)
            if batch_id
            else await self._lanes.run(provider.find_batch, model, terms, submission)
        )
        if batch is None:
            await self._ledger.write(partial(_drop, submission))
            return
        if not isinstance(batch, Fault):
            batch = await self._lanes.run(provider.collect_batch, model, terms, batch.id)
        if isinstance(batch, Fault):
            self.problems.append(f"A batch for {model.model} could not be collected. {batch.message}")
            await self._ledger.write(partial(_drop_if_expired, submission))
        elif not batch.is_open:
            answered = [call for call in calls if call["key"] in batch.results]
            for call in answered:
                answer = self._ledger.kept[call["key"]] = batch.results[call["key"]]
                subject = msgspec.convert({name: call[name] for name in _SUBJECT}, Subject)
                self._ledger.note(
                    model.model, subject, call["key"], answer, call["reserved_usd"], is_batched=True
                )
            await self._ledger.store_noted(partial(_drop, submission))
            if missing := len(calls) - len(answered):
                say = self._progress.say if answered else self.problems.append
                say(f"Requests that the batch {batch.id} left unanswered: {missing:,}. {batch.problem}")


def _update(submission: str, values: dict[str, Any], change: Change) -> None:
    rows = change.snapshot.rows("spend/batches")
    change.replace(BATCHED_CALLS, [row | values if row["submission"] == submission else row for row in rows])


def _drop(submission: str, change: Change) -> None:
    rows = change.snapshot.rows("spend/batches")
    change.replace(BATCHED_CALLS, [row for row in rows if row["submission"] != submission])


def _drop_if_expired(submission: str, change: Change) -> None:
    """Providers keep a batch's results for 30 days."""
    rows = [row for row in change.snapshot.rows("spend/batches") if row["submission"] == submission]
    if rows and (change.now - rows[0]["submitted_at"]).days > 30:
        _drop(submission, change)
