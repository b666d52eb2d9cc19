"""The worker's end of a lane: one event loop, which runs many calls at once and holds their results."""

import asyncio
import gc
import signal
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import cache, partial
from typing import Any

Errand = tuple[int, Callable[..., Coroutine[Any, Any, Any]], tuple[Any, ...]]

_WAIT_SECONDS = 0.02
_lock = threading.Lock()


class _Mailbox:
    def __init__(self) -> None:
        self.running: dict[int, Future[Any]] = {}
        self.finished: list[tuple[int, Any]] = []
        self.is_idle = threading.Event()

    def finish(self, number: int, future: Future[Any]) -> None:
        with _lock:
            del self.running[number]
            if not future.cancelled():
                self.finished.append((number, future.exception() or future.result()))
            if not self.running:
                self.is_idle.set()


_mailboxes: dict[str, _Mailbox] = {}


def open_mailbox(name: str, is_own_process: bool) -> None:
    if is_own_process:
        # A scheduler signals the whole process group, and the job must still collect what was paid for.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        # Each call makes so many objects that collecting would take a tenth of the time.
        gc.set_threshold(50_000)
    _mailboxes[name] = _Mailbox()


def exchange(name: str, errands: list[Errand]) -> list[tuple[int, Any]]:
    """Start errands, wait a moment, and hand over the results that are ready."""
    mailbox = _mailboxes[name]
    for number, function, arguments in errands:
        with _lock:
            mailbox.is_idle.clear()
            future = mailbox.running[number] = asyncio.run_coroutine_threadsafe(function(*arguments), _loop())
        future.add_done_callback(partial(mailbox.finish, number))
    mailbox.is_idle.wait(_WAIT_SECONDS)
    with _lock:
        finished, mailbox.finished = mailbox.finished, []
    return finished


def close_mailbox(name: str) -> None:
    for future in list(_mailboxes.pop(name).running.values()):
        future.cancel()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """litellm ties its connections to the first loop that it meets, so a process keeps one for good."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="verdictlake-calls", daemon=True).start()
    return loop
