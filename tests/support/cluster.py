"""A real Dask scheduler with two worker processes, on loopback."""

import os
import signal
from contextlib import contextmanager

from distributed import Client, LocalCluster


@contextmanager
def dask_cluster(threads=1, env=None):
    """Give a client. `client.scheduler.address` is what `--cluster` takes. Only the workers have `env`."""
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=threads,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            memory_limit=0,
            env=env,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def kill_worker(client, address=None):
    """Kill one worker's process with no warning. Its supervisor starts another."""
    workers = [each for each in client.cluster.workers.values() if address in (None, each.worker_address)]
    os.kill(workers[0].pid, signal.SIGKILL)
