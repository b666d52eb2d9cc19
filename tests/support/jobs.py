"""Runs the real command in a process of its own, forked from one that has done the slow imports."""

import multiprocessing
import os
import runpy
import signal
import sys
from contextlib import contextmanager, suppress

import pytest

_OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",
}
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    ["litellm", "openai.resources", "pipelines.grading.job", "verdictlake.lake", "tests.support.jobs"]
)


@contextmanager
def grading_job(lake, *arguments, machine=None):
    """Start `grade` in its own process group. With `machine`, it cannot see the processes of other jobs."""
    command = ["verdictlake", "grade", "--lake", str(lake.path), *map(str, arguments)]
    started = _forks.Event()
    process = _forks.Process(target=_run, args=(command, dict(os.environ), machine, started))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in _OFFLINE.items():
            patch.setenv(name, value)
        process.start()
    try:
        assert started.wait(120)
        yield process
    finally:
        if process.is_alive():
            send(process, signal.SIGKILL)
        process.join()


def send(process, number):
    """Signal the whole group, as a terminal or a scheduler does."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, number)


def exit_code(process):
    process.join(120)
    return process.exitcode


def _run(command, environment, machine, started):
    from pipelines.models import jobs

    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if machine:
        jobs.this_machine = lambda: machine
    sys.argv = command
    try:
        started.set()
        runpy.run_module("verdictlake", run_name="__main__")
    except KeyboardInterrupt:  # As a shell would report it; multiprocessing would say 1.
        sys.exit(128 + signal.SIGINT)
