"""Runs a job that makes paid calls, from any thread, and winds it up when a signal comes."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from typing import TypeVar

from pipelines.alerts import raise_alert
from pipelines.models import provider
from pipelines.models.caller import Caller, Limits
from pipelines.models.lanes import Lanes
from pipelines.models.ledger import Ledger
from pipelines.outages import through_outage
from pipelines.progress import SILENT, Progress
from warehouse.store import Store

__all__ = ["Limits", "run_session"]

T = TypeVar("T")

_NO_LIMITS = Limits()


def run_session(
    store: Store,
    work: Callable[[Caller], Awaitable[T]],
    limits: Limits = _NO_LIMITS,
    progress: Progress = SILENT,
    *,
    expected_calls: int = 0,
) -> T:
    """Run `work` on a loop of its own. Ctrl-C and SIGTERM take effect once its answers are stored."""
    callers: list[Caller] = []
    signals: list[int] = []

    def stop(number: int, _: object) -> None:
        signals.append(number)
        for caller in callers:
            caller.stop()

    async def session() -> T:
        ledger = Ledger(store, progress, limits.max_cost)
        with ExitStack() as stack:
            lanes = Lanes(stack, limits.cluster, expected_calls)
            lanes.start_early(provider.load)
            callers.append(caller := Caller(ledger, lanes, limits, progress))
            if signals:
                caller.stop()
            await ledger.open()
            upkeep = asyncio.create_task(_keep_up(ledger))
            try:
                return await work(caller)
            finally:
                upkeep.cancel()
                await caller.finish()
                await asyncio.gather(lanes.close(), ledger.close())

    with _handling_signals(stop), ThreadPoolExecutor(1, "verdictlake-job") as thread:
        job = thread.submit(copy_context().run, asyncio.run, session())
        while not wait([job], timeout=0.2).done:  # A wait with no end would not notice a signal everywhere.
            pass
    if signals:
        progress.say("Stopped. Every answer that came is stored, and the rest is still due.")
        raise KeyboardInterrupt if signals[0] == signal.SIGINT else SystemExit(128 + signals[0])
    result = job.result()
    if (ledger := callers[0].ledger).is_over_daily_budget:
        message = f"Work is held back until the next UTC day or a higher budget. {ledger.over_budget}"
        through_outage(lambda: raise_alert(store, "budget", message), progress)
    return result


async def _keep_up(ledger: Ledger) -> None:
    while True:
        await asyncio.sleep(1)
        await asyncio.shield(ledger.renew())
        await asyncio.shield(ledger.tidy())


@contextmanager
def _handling_signals(handler: Callable[[int, object], None]) -> Iterator[None]:
    """Take over the signals that would end the program. One that a host program handles stays its own."""
    is_main = threading.current_thread() is threading.main_thread()
    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    taken = {
        number: action for number, action in usual.items() if is_main and signal.getsignal(number) == action
    }
    for number in taken:
        signal.signal(number, handler)
    try:
        yield
    finally:
        for number, action in taken.items():
            signal.signal(number, action)
