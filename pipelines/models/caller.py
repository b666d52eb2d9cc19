"""Makes a job's paid calls: the one layer that waits its turn, keeps to the budget and retries."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec
import xxhash

from pipelines.executor import Cluster
from pipelines.models import provider
from pipelines.models.batches import Batches
from pipelines.models.gate import Gate
from pipelines.models.lanes import Lanes
from pipelines.models.ledger import Ledger
from pipelines.models.messages import (
    Answer,
    CallFailedError,
    Fault,
    ModelStoppedError,
    PostponedError,
    Request,
    Subject,
    TooLongError,
)
from pipelines.models.settings import Model
from pipelines.models.terms import Terms
from pipelines.progress import Progress
from warehouse.change import Change
from warehouse.errors import VerdictlakeError

T = TypeVar("T")

MOST_AT_ONCE = 256
_MOST_AWAITING_A_COMMIT = 128
FIRST_WAIT_SECONDS = 0.5
BUSY_PATIENCE_SECONDS = 300
STOP_GRACE_SECONDS = 5
_TRIES = {"down": 6, "lost": 6, "timeout": 2, "refused": 1}
_FIRST_HOLD_USD = 0.001
_PROBE = [{"role": "user", "content": "This tests the connection. Answer as briefly as you can."}]


@dataclass(frozen=True)
class Limits:
    max_cost: float | None = None
    concurrency: int | None = None
    """The most calls at once. Below it, the number adapts to the provider."""
    cluster: Cluster = None
    batch: bool = False

    def __post_init__(self) -> None:
        if self.max_cost is not None and not self.max_cost >= 0:
            raise VerdictlakeError(f"--max-cost must be zero or more US dollars, not {self.max_cost}.")
        if self.concurrency is not None and self.concurrency < 1:
            raise VerdictlakeError(f"--concurrency must be 1 or more, not {self.concurrency}.")

    @property
    def slots(self) -> int:
        """The most calls that are sent and not stored yet, and so the most that a kill can waste."""
        return self.concurrency or MOST_AT_ONCE + _MOST_AWAITING_A_COMMIT

    def check(self, model: Model, terms: Terms) -> None:
        """Refuse, before anything is sent, a model for which these limits cannot hold."""
        if self.max_cost is not None and terms.rates is None:
            raise VerdictlakeError(
                f"--max-cost cannot be kept, because the price of {model.model} is unknown. Give it beside "
                "`model`, in USD for a million tokens: `price: {input: 0.5, output: 2}`. Nothing was sent."
            )
        if self.batch and terms.provider not in provider.BATCH_PROVIDERS:
            raise VerdictlakeError(
                f"--batch works with OpenAI and Azure, and {model.model} is neither. Leave it out, or choose "
                "another judge with --judge. Nothing was sent."
            )


@dataclass
class _Line:
    """One judge's or target's use of a model. Its wrong setting stops no one else."""

    model: Model
    terms: Terms
    gate: Gate
    owner: str | None
    probation: Gate = field(default_factory=lambda: Gate(MOST_AT_ONCE))
    """Lets few calls through until one is answered, however well others fare with the same model."""
    stopped: str | None = None
    busy_since: float | None = None
    latest_answered_call: float = 0
    probing: asyncio.Lock = field(default_factory=asyncio.Lock)
    dearest_usd: float | None = None

    def usd_to_hold(self, request: Request) -> float:
        """Where only the replies tell the price, the dearest so far has to stand for the next."""
        if self.terms.rates or not self.terms.is_priced_by_reply:
            return self.terms.most_usd(self.model, request)
        return _FIRST_HOLD_USD if self.dearest_usd is None else 2 * self.dearest_usd


class Caller:
    def __init__(self, ledger: Ledger, lanes: Lanes, limits: Limits, progress: Progress) -> None:
        self.ledger, self.limits, self.progress = ledger, limits, progress
        self.store, self.job_id = ledger.store, ledger.job_id
        self.batches = Batches(ledger, lanes, self.terms, progress)
        self.stopped: dict[str | None, str] = {}
        """Why each judge that was stopped cannot go on. A target's is under None."""
        self._lanes = lanes
        self._loop = asyncio.get_running_loop()
        self._stopping, self._abandoning = asyncio.Event(), self._loop.create_future()
        self._slots = asyncio.Semaphore(limits.slots)
        self._terms: dict[str, asyncio.Task[Terms]] = {}
        self._gates: dict[tuple[str, str | None], Gate] = {}
        self._lines: dict[tuple[str, str | None], _Line] = {}
        self._keys: dict[Subject, list[str]] = defaultdict(list)

    @property
    def calls(self) -> int:
        return self.ledger.calls

    @property
    def cost_usd(self) -> float | None:
        """None if no call had a known price."""
        return None if 0 < self.ledger.calls == self.ledger.unpriced_calls else self.ledger.cost_usd

    @property
    def problems(self) -> list[str]:
        return [*self.stopped.values(), *self.batches.problems, *filter(None, [self.ledger.over_budget])]

    @property
    def is_stopping(self) -> bool:
        return self._stopping.is_set() or self.ledger.is_taken_over

    def stop(self) -> None:
        """Start no more calls, and give those in flight a moment to end. Any thread may ask."""

        def begin() -> None:
            self._loop.call_later(
                0 if self._stopping.is_set() else STOP_GRACE_SECONDS, self._abandoning.cancel
            )
            self._stopping.set()
            self.ledger.hurry(3 * STOP_GRACE_SECONDS)

        with suppress(RuntimeError):  # The job has ended.
            self._loop.call_soon_threadsafe(begin)

    async def finish(self) -> None:
        """Let calls that the work left behind end, so that what they cost is stored."""
        self._stopping.set()
        self._loop.call_later(STOP_GRACE_SECONDS, self._abandoning.cancel)
        for _ in range(self.limits.slots):
            await self._slots.acquire()

    async def write(self, decide: Callable[[Change], T]) -> T:
        return await self.ledger.write(decide)

    async def unless_abandoned(self, work: asyncio.Future[T]) -> T | None:
        """Wait for work, but not beyond the moment that a stopping job gives it."""
        await asyncio.wait([work, self._abandoning], return_when=asyncio.FIRST_COMPLETED)
        return None if work.cancel() else work.result()

    async def terms(self, model: Model) -> Terms:
        if (settings := model.model_dump_json()) not in self._terms:
            self._terms[settings] = asyncio.create_task(self._look_up(model))
        return await asyncio.shield(self._terms[settings])

    async def _look_up(self, model: Model) -> Terms:
        losses = 0
        while isinstance(terms := await self._lanes.everywhere(provider.look_up, model), Fault):
            if terms.kind != "lost" or (losses := losses + 1) >= _TRIES["lost"]:
                raise VerdictlakeError(terms.message)
        return terms

    async def check(self, model: Model) -> None:
        self.limits.check(model, await self.terms(model))

    async def warm_up(self, model: Model, is_streamed: bool) -> None:
        await self._lanes.everywhere(provider.warm_up, model, is_streamed)

    async def call(
        self, model: Model, request: Request, subject: Subject, on_start: Callable[[], None] = lambda: None
    ) -> Answer:
        """Give the model's answer, once it and its cost are in the lake."""
        settings = model.model_dump_json(exclude={"price", "timeout"})
        key = xxhash.xxh3_128_hexdigest(msgspec.json.encode([settings, request, subject]))
        is_follow_up = bool(self._keys[subject])
        self._keys[subject].append(key)
        if kept := self.ledger.kept.pop(key, None):
            return kept
        line = await self._line(model, subject.judge)
        if self.limits.batch:
            await self.batches.add(model, key, request, subject)
        while True:
            # The model's turn ends with its answer. The slot is held until that is stored.
            async with AsyncExitStack() as slot:
                async with (
                    line.probation.turn(is_urgent=is_follow_up),
                    line.gate.turn(is_urgent=is_follow_up),
                ):
                    await slot.enter_async_context(self._slots)
                    self._refuse_if_stopped(line)
                    on_start()
                    answer = await self._persist(line, key, request, subject)
                if answer:
                    await self.ledger.store_noted(may_linger=self.limits.concurrency is None)
                    return answer
            is_follow_up = True

    def release(self, subjects: Iterable[Subject]) -> None:
        """Say that the work of these subjects is stored, so that their answers need not be kept."""
        self.ledger.release(key for subject in subjects for key in self._keys.pop(subject, ()))

    async def _line(self, model: Model, owner: str | None) -> _Line:
        if (name := (model.model_dump_json(), owner)) not in self._lines:
            terms = await self.terms(model)
            self.limits.check(model, terms)
            gate = self._gates.setdefault(
                (model.model, model.api_base), Gate(self.limits.concurrency or MOST_AT_ONCE)
            )
            self._lines.setdefault(name, _Line(model, terms, gate, owner))
        line = self._lines[name]
        if line.terms.provider is None:
            raise self._stop(line, "litellm knows no such provider. Write `model` as provider/model.")
        return line

    async def _persist(self, line: _Line, key: str, request: Request, subject: Subject) -> Answer | None:
        """Try until there is an answer or a reason to give up. None says to queue again."""
        failures, failed_at, is_provider_well = 0, time.monotonic(), False
        while isinstance(result := await self._attempt(line, key, request, subject), Fault):
            if result.kind == "busy":
                return None
            if result.kind == "too_long":
                raise TooLongError(f"The request does not fit the model's context window: {result.message}")
            failures += 1
            if failures >= _TRIES[result.kind] and not is_provider_well:
                await self._stop_unless_well(line, request, subject, since=failed_at)
                is_provider_well = result.kind != "refused"
                if is_provider_well:
                    continue  # An outage may have ended just now, so this try decides.
            if failures >= _TRIES[result.kind]:
                raise CallFailedError(f"The provider failed on this request: {result.message}")
            failed_at = time.monotonic()
            await self._sleep(
                result.retry_after or FIRST_WAIT_SECONDS * 2 ** (failures - 1) * random.uniform(0.5, 1)
            )
        return result

    async def _stop_unless_well(self, line: _Line, request: Request, subject: Subject, since: float) -> None:
        """Tell a bad request from a bad provider: by other answers, or else by a call that holds no run."""
        async with line.probing:
            probe = msgspec.structs.replace(request, messages=_PROBE)
            while line.latest_answered_call < since:
                result = await self._attempt(line, None, probe, subject)
                if isinstance(result, Fault) and result.kind != "busy":
                    what = "refuses every request" if result.kind == "refused" else "is not answering"
                    where = f" at {line.model.api_base}" if line.model.api_base else ""
                    reason = f"The provider{where} {what}: {result.message}"
                    if result.kind == "refused" and (params := line.model.params):
                        reason += f" It may not take `{'` or `'.join(params)}` in `params`."
                    raise self._stop(line, reason)

    async def _attempt(
        self, line: _Line, key: str | None, request: Request, subject: Subject
    ) -> Answer | Fault:
        ledger, model, most_usd = self.ledger, line.model, line.usd_to_hold(request)
        await self._wait_for_turn(line, most_usd)
        sent_at = time.monotonic()
        call = asyncio.ensure_future(self._lanes.run(provider.send, model, line.terms, request))
        result = await self.unless_abandoned(call) or Fault("lost", "The job was stopped.")
        answer = result if isinstance(result, Answer) else None
        if isinstance(result, Fault) and not result.may_be_billed:
            ledger.settle(most_usd)
        else:
            ledger.settle(most_usd, ledger.note(model.model, subject, key, answer, most_usd))
        if isinstance(result, Answer):
            line.latest_answered_call, line.busy_since = max(line.latest_answered_call, sent_at), None
            line.dearest_usd = max(line.dearest_usd or 0, result.cost_usd or 0)
            line.probation.lift()
            line.gate.answered(sent_at, result.duration_ms / 1000 / model.timeout)
        else:
            self._heed(line, result, sent_at)
        if not (answer and key):  # `call` stores the answers that it asked for.
            await ledger.store_noted()
        if not answer:
            self._refuse_if_stopped(line)
        return result

    async def _wait_for_turn(self, line: _Line, most_usd: float) -> None:
        """Return with the money held, at a moment when the call may be sent."""
        while True:
            self._refuse_if_stopped(line)
            await self._sleep(line.gate.pause)
            await self.ledger.renew()
            await self.ledger.reserve(most_usd)
            if line.gate.pause <= 0 and not (self.is_stopping or line.stopped):
                return
            self.ledger.settle(most_usd)

    def _heed(self, line: _Line, fault: Fault, sent_at: float) -> None:
        if fault.kind == "setup":
            self._stop(line, fault.message)
        elif fault.kind == "busy" or fault.retry_after:
            line.busy_since = line.busy_since or sent_at
            waited = time.monotonic() - line.busy_since
            pause = fault.retry_after or min(FIRST_WAIT_SECONDS + waited / 2, 30)
            if waited + pause > BUSY_PATIENCE_SECONDS:
                self._stop(line, f"The provider's rate limit lets no call through: {fault.message}")
            else:
                line.gate.push_back(sent_at, pause)
        elif fault.kind in ("down", "timeout"):
            line.gate.push_back(sent_at)

    def _stop(self, line: _Line, reason: str) -> ModelStoppedError:
        who = f'The judge "{line.owner}" ({line.model.model})' if line.owner else line.model.model
        line.stopped = line.stopped or f"{who} was stopped, and its work is still due. {reason}"
        self.stopped.setdefault(line.owner, line.stopped)
        return ModelStoppedError(line.stopped)

    def _refuse_if_stopped(self, line: _Line) -> None:
        if self.is_stopping:
            raise PostponedError("The job was stopped.")
        if line.stopped:
            raise ModelStoppedError(line.stopped)

    async def _sleep(self, seconds: float) -> None:
        if seconds > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), min(seconds, BUSY_PATIENCE_SECONDS))
