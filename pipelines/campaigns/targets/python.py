"""A function that takes a turn's text. It may be async, and may yield its answer in parts."""

import asyncio
import inspect
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from copy import deepcopy
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from pipelines.campaigns.config import Target
from pipelines.campaigns.targets import Ask, Conversation, Reply, reply_from
from pipelines.campaigns.toolbox import TargetFailedError, Toolbox, as_json
from pipelines.user_code import load_function
from warehouse.errors import VerdictlakeError

_importing = threading.Lock()
_saved_at: dict[str, float] = {}


def load(target: Target) -> Callable[..., Any]:
    """Import the function, afresh if its file was edited or the module of that name is another folder's."""
    name, folder = target.python or "", target.folder or ""
    package = name.partition(":")[0].partition(".")[0]
    with _importing:
        if (found := PathFinder.find_spec(package, [folder])) and found.origin:
            saved_at = Path(found.origin).stat().st_mtime
            is_same = getattr(sys.modules.get(package), "__file__", None) == found.origin
            if not is_same or _saved_at.get(found.origin, saved_at) != saved_at:
                for module in [each for each in sys.modules if each.partition(".")[0] == package]:
                    del sys.modules[module]
            _saved_at[found.origin] = saved_at
        if found:
            sys.path[:] = [folder, *(each for each in sys.path if each != folder)]
        return load_function(name)


def asking_function(target: Target) -> Ask:
    function = load(target)
    signature = inspect.signature(function)
    wanted = list(signature.parameters.keys() & {"messages", "context", "tools"})
    # A function whose first parameter is `messages` takes the turn's text only as a part of them.
    takes_text = next(iter(signature.parameters), None) not in wanted
    try:
        signature.bind(*[""] * takes_text, **dict.fromkeys(wanted))
    except TypeError as error:
        raise VerdictlakeError(
            f'"{target.python}" must take a turn\'s text, and may take `messages`, `context` and `tools`: '
            f"{error}."
        ) from error

    async def ask(conversation: Conversation) -> Reply:
        offered = deepcopy({"messages": conversation.messages, "context": conversation.context})
        keywords = {name: offered.get(name, conversation.toolbox) for name in wanted}
        async with asyncio.timeout(target.timeout):
            call = partial(function, *[conversation.request] * takes_text, **keywords)
            return await _timed_reply(_Clock(call, conversation.toolbox))

    return ask


class _Clock:
    """Times a call from within, so that neither the test set's tools nor a wait for a thread count."""

    def __init__(self, call: Callable[[], Any], toolbox: Toolbox) -> None:
        self._call, self._toolbox = call, toolbox
        self._start = 0.0
        self.elapsed_ms = 0.0
        self.ttft_ms: float | None = None

    def run(self) -> Any:
        self._start = self._now_ms()
        value = self._call()
        return self._ended("".join(map(self._part, value)) if isinstance(value, Iterator) else value)

    async def finish(self, value: Any) -> Any:
        if not (inspect.isawaitable(value) or isinstance(value, AsyncIterator)):
            return value
        self._start = self._now_ms()
        if inspect.isawaitable(value):
            return self._ended(await value)
        return self._ended("".join([self._part(part) async for part in value]))

    def _now_ms(self) -> float:
        return time.perf_counter() * 1000 - self._toolbox.busy_ms

    def _part(self, part: str) -> str:
        if part and self.ttft_ms is None:
            self.ttft_ms = max(0, self._now_ms() - self._start)
        return part

    def _ended(self, value: Any) -> Any:
        self.elapsed_ms = max(0, self._now_ms() - self._start)
        return value


async def _timed_reply(clock: _Clock) -> Reply:
    try:
        reply = reply_from(as_json(await clock.finish(await _in_own_thread(clock.run))))
    except (Exception, SystemExit) as error:
        raise _as_failure(error) from error
    reply.duration_ms, reply.ttft_ms = clock.elapsed_ms, clock.ttft_ms
    return reply


def _in_own_thread(work: Callable[[], Any]) -> "asyncio.Future[Any]":
    """A pool's thread would keep the process alive for as long as a function hangs."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except (Exception, SystemExit) as error:
            future.set_exception(_as_failure(error))

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)


def _as_failure(error: BaseException) -> TargetFailedError:
    return (
        error
        if isinstance(error, TargetFailedError)
        else TargetFailedError(f"{type(error).__name__}: {error}")
    )
