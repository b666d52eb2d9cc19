"""Runs a server on loopback for as long as a test or benchmark needs it."""

import os
import random
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import cycle

# Below the ports that the system hands out, or a connection could take one before its server has started.
_PORTS = cycle(random.SystemRandom().sample(range(20_000, 32_000), 2_000))


def free_port():
    while True:
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port := next(_PORTS)))
            return port


@contextmanager
def serving(command, port, log, seconds=180, **options):
    """Start a command, wait until it accepts connections on the port, and kill it with its children after."""
    with log.open("w") as output:
        process = subprocess.Popen(
            [str(part) for part in command], stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        deadline = time.monotonic() + seconds
        while not _accepts(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.05)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
