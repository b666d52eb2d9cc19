"""Carries calls to the processes that make them: this one, local workers, or a cluster's.

An executor runs one task at a time in a process, and a process can wait on hundreds of calls. So a lane is
an executor that is tied to one process, and its tasks only hand errands over and bring results back.
"""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count
from typing import Any, TypeVar
from uuid import uuid4

import loky

from pipelines.executor import Cluster, ClusterExecutor, start_workers
from pipelines.models import mailbox
from pipelines.models.messages import Fault

T = TypeVar("T")

_CALLS_PER_PROCESS = 150
"""A process is worth the seconds that it needs to start only if it makes about this many calls."""
_MOST_PROCESSES = 4
_LOST = Fault("lost", "A worker died, or its cluster was lost.")


class _Lane:
    def __init__(
        self, executor: Executor, *, is_own_process: bool = False, is_there: Callable[[], bool] = lambda: True
    ) -> None:
        self.waiting: dict[int, asyncio.Future[Any]] = {}
        self.is_broken = False
        self._executor, self._is_there = executor, is_there
        self._name = uuid4().hex
        self._outbox: list[mailbox.Errand] = []
        self._has_work = asyncio.Event()
        self._pump = asyncio.create_task(self._carry(is_own_process))

    def send(self, errand: mailbox.Errand) -> asyncio.Future[Any]:
        self._outbox.append(errand)
        self._has_work.set()
        return self.waiting.setdefault(errand[0], asyncio.Future())

    async def close(self) -> None:
        self._pump.cancel()
        if not self.is_broken:
            with suppress(Exception):
                await asyncio.wait_for(self._run(mailbox.close_mailbox), 1)

    async def _carry(self, is_own_process: bool) -> None:
        try:
            await self._run(mailbox.open_mailbox, is_own_process)
            while await self._has_work.wait():
                errands, self._outbox = self._outbox, []
                for number, result in await self._run(mailbox.exchange, errands):
                    self._deliver(number, result)
                if not self.waiting:
                    self._has_work.clear()
        except Exception as error:
            self.is_broken = True
            for number in list(self.waiting):
                self._deliver(number, _LOST if _is_death(error) else error)

    def _deliver(self, number: int, result: Any) -> None:
        if not (future := self.waiting.pop(number)).done():
            future.set_result(result)

    async def _run(self, function: Callable[..., T], *arguments: Any) -> T:
        future = asyncio.wrap_future(self._executor.submit(function, self._name, *arguments))
        # Dask would hold a task for ever, in case its worker comes back.
        while not (await asyncio.wait([future], timeout=1))[0]:
            if not await asyncio.to_thread(self._is_there):
                future.cancel()
                raise BrokenExecutor
        if future.cancelled():
            raise BrokenExecutor
        return future.result()


def _is_death(error: Exception) -> bool:
    # A worker that was restarted at its old address has no mailbox.
    return isinstance(error, BrokenExecutor | KeyError | OSError)


class Lanes:
    def __init__(self, stack: ExitStack, cluster: Cluster, expected_calls: int) -> None:
        self._stack = stack
        self._client = None if cluster is None else stack.enter_context(start_workers(cluster=cluster)).client
        self._processes = min(expected_calls // _CALLS_PER_PROCESS, loky.cpu_count(), _MOST_PROCESSES)
        self._lanes: list[_Lane] = []
        self._numbers = count()

    def start_early(self, load: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Have local workers start and `load` while the job gets ready. No one waits for them yet."""
        if not self._client and self._processes > 1:
            self._lanes = self._open()
            for lane in self._lanes:
                lane.send((next(self._numbers), load, ()))

    async def run(self, function: Callable[..., Coroutine[Any, Any, T]], *arguments: Any) -> T | Fault:
        """Run a coroutine function in the least busy process."""
        self._lanes = [lane for lane in self._lanes if not lane.is_broken] or self._open()
        if not self._lanes:
            return Fault("setup", "The cluster has no workers left.")
        lane = min(self._lanes, key=lambda lane: len(lane.waiting))
        result: T | Fault = await lane.send((next(self._numbers), function, arguments))
        if isinstance(result, Exception):
            raise result
        return result

    async def everywhere(self, function: Callable[..., Coroutine[Any, Any, T]], *arguments: Any) -> T | Fault:
        """Run it in each process, so that all of them warm up at once, and give the first result."""
        self._lanes = self._lanes or self._open()
        copies = len(self._lanes) or 1
        return (await asyncio.gather(*(self.run(function, *arguments) for _ in range(copies))))[0]

    async def close(self) -> None:
        await asyncio.gather(*(lane.close() for lane in self._lanes))

    def _open(self) -> list[_Lane]:
        if client := self._client:
            return [self._on_worker(client, address) for address in client.nthreads()]
        if self._processes > 1:
            pools = [self._stack.enter_context(start_workers(1)) for _ in range(self._processes)]
            return [_Lane(pool.executor, is_own_process=True) for pool in pools]
        return [_Lane(self._stack.enter_context(ThreadPoolExecutor(1)))]

    @staticmethod
    def _on_worker(client: Any, address: str) -> _Lane:
        return _Lane(ClusterExecutor(client, address), is_there=lambda: address in client.nthreads())
