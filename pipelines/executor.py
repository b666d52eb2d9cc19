"""Where parallel work runs."""

import asyncio
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import loky

from warehouse.errors import StorageError, VerdictlakeError

Cluster = Any
"""A Dask scheduler's address, a Dask client or cluster, or None for this machine."""


@dataclass(frozen=True)
class Workers:
    """Tasks must be safe to run twice, and take and return only what can be pickled."""

    executor: Executor
    count: int
    client: Any = None
    """The Dask client, on a cluster."""


class ClusterExecutor(Executor):
    """Tells of lost work as a local pool does. Dask's own executor hangs if a result cannot be fetched."""

    def __init__(self, client: Any, worker: str | None = None) -> None:
        self._client, self._worker = client, worker

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            task = self._client.submit(function, *arguments, pure=False, workers=self._worker, **named)
        except ClosedClientError as error:
            raise BrokenExecutor from error

        async def fetch() -> Any:
            try:
                return await task
            except Exception as error:
                if task.status == "error" and not isinstance(error, KilledWorker):
                    raise  # The task's own.
                raise BrokenExecutor from error

        return asyncio.run_coroutine_threadsafe(fetch(), self._client.loop.asyncio_loop)


@contextmanager
def start_workers(count: int | None = None, cluster: Cluster = None) -> Iterator[Workers]:
    """Use a Dask cluster's workers, or else start processes here, one per core by default."""
    with _local_workers(count) if cluster is None else _cluster_workers(cluster) as workers:
        try:
            yield workers
        except BrokenExecutor as error:
            raise StorageError(
                "A worker died, perhaps for lack of memory, or its cluster was lost. The lake is whole. "
                "Run this again to finish, with no --cluster (and, for ingest, --workers 1) if it recurs."
            ) from error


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
        yield Workers(ClusterExecutor(client), count, client)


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
