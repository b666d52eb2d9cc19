"""Timing and tables for the benchmarks."""

import os
import platform
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

WORK = Path(__file__).parent / ".work"


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    """The most memory that the command and its workers held together."""
    stdout: str


def timed(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def best_of(job: Callable[[], object], repeats: int = 3) -> float:
    return min(timed(job) for _ in range(repeats))


def run_command(*arguments: object, **options: Any) -> Usage:
    """Run a command to its end. Exit 1, which reports rejects or failed gradings, is no error here."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        before, start, peak = os.times(), time.perf_counter(), 0
        process = psutil.Popen([str(each) for each in arguments], stdout=stdout, stderr=stderr, **options)
        family, looks = [process], 0
        while process.poll() is None:
            with suppress(psutil.Error):
                if (looks := looks + 1) % 25 == 0:  # Finding children scans every process, so do it seldom.
                    family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.01)
        seconds, after = time.perf_counter() - start, os.times()
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode not in {0, 1} or (process.returncode and "Traceback" in stderr.read()):
            stderr.seek(0)
            raise RuntimeError(f"{arguments} ended with {process.returncode}:\n{stderr.read()[-4000:]}")
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        return Usage(seconds, cpu, peak / 1e6, stdout.read())


def verdictlake_command(*arguments: object, **options: Any) -> Usage:
    return run_command(sys.executable, "-m", "verdictlake", *arguments, **options)


def scratch(name: str) -> Path:
    """Give an empty folder."""
    folder = WORK / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(markdown_table(headings, rows), end="\n\n", flush=True)


def machine() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()} {platform.machine()}, "
        f"Python {platform.python_version()}"
    )
