"""Which jobs are alive. On this machine their process says so, and elsewhere their lease."""

import os
import socket
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from warehouse.snapshot import Snapshot

LEASE = timedelta(minutes=3)
RENEWAL = timedelta(seconds=30)

in_this_process: set[str] = set()


@cache
def this_machine() -> str:
    """Name the place within which process ids mean something. Containers can share a host's name."""
    parts = [socket.gethostname()]
    with suppress(OSError):
        parts += [Path("/proc/sys/kernel/random/boot_id").read_text().strip()]
        parts += [str(Path("/proc/self/ns/pid").readlink())]
    return " ".join(parts)


def process_name(pid: int) -> str | None:
    """Name a living process by more than its id, which is used again."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            # Linux derives a start time from the boot time, which moves when the clock is set.
            return f"{pid} {process.create_time() - psutil.boot_time() * psutil.LINUX:.1f}"
    return None


def is_alive(job: dict[str, Any]) -> bool:
    if datetime.now(UTC) - job["renewed_at"] > LEASE:
        return False
    if job["machine"] != this_machine():
        return True
    pid = int(job["process"].split()[0])
    return job["job_id"] in in_this_process if pid == os.getpid() else process_name(pid) == job["process"]


def living_jobs(snapshot: Snapshot) -> list[str]:
    return [job["job_id"] for job in snapshot.rows("spend/jobs") if is_alive(job)]


def is_running(snapshot: Snapshot, job_id: str) -> bool:
    return job_id in living_jobs(snapshot)
