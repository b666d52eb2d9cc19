"""Where parallel work runs."""

import asyncio
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import loky

from warehouse.errors import VerdictlakeError

Cluster = Any
"""A Dask scheduler's address, a Dask client or cluster, or None for this machine."""


@dataclass(frozen=True)
class Workers:
    """Tasks must be safe to run twice, and take and return only what can be pickled."""

    executor: Executor
    count: int
    client: Any = None
    """The Dask client, on a cluster."""


class _ClusterExecutor(Executor):
    """Dask's own executor never ends a future if the cluster is lost while a result is fetched."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        task = self._client.submit(function, *arguments, pure=False, **named)

        async def fetch() -> Any:
            return await task

        return asyncio.run_coroutine_threadsafe(fetch(), self._client.loop.asyncio_loop)


@contextmanager
def start_workers(count: int | None = None, cluster: Cluster = None) -> Iterator[Workers]:
    """Use a Dask cluster's workers, or else start processes here, one per core by default."""
    with _local_workers(count) if cluster is None else _cluster_workers(cluster) as workers:
        yield workers


@contextmanager
def _cluster_workers(cluster: Cluster) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError:
        raise VerdictlakeError("A cluster needs Dask: `pip install '.[cluster]'` in the checkout.") from None
    try:
        connection = (
            nullcontext(cluster) if isinstance(cluster, Client) else Client(cluster, set_as_default=False)
        )
    except ValueError as error:
        raise VerdictlakeError(f"{cluster} is not a scheduler's address, such as tcp://host:8786.") from error
    except OSError as error:
        raise VerdictlakeError(f"No Dask scheduler answers at {cluster}: {error}") from error
    with connection as client:
        if not (count := len(client.nthreads())):
            raise VerdictlakeError(f"The Dask cluster at {client.scheduler.address} has no workers.")
        # The scheduler unpickles tasks too.
        found = {"The scheduler": client.run_on_scheduler(find_spec, "verdictlake")}
        found |= client.run(find_spec, "verdictlake")
        if lacking := [place for place, spec in found.items() if spec is None]:
            raise VerdictlakeError(
                f"Install verdictlake on the scheduler and each worker. {lacking[0]} lacks it."
            )
        yield Workers(_ClusterExecutor(client), count, client)


@contextmanager
def _local_workers(count: int | None) -> Iterator[Workers]:
    count = count or loky.cpu_count()
    # Unlike multiprocessing, loky neither forks nor imports the caller's script again.
    executor = loky.ProcessPoolExecutor(count, initializer=_follow_parent, initargs=(os.getpid(),))
    try:
        yield Workers(executor, count)
    finally:
        executor.shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and stop when it dies: an orphan must not go on spending."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
