"""Grades with a user's function, in processes of its own: a hang or a crash costs one grading."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from typing import Any

from pipelines.executor import start_workers
from pipelines.grading import user_function
from pipelines.grading.config import Judge
from pipelines.grading.evidence import Evidence
from pipelines.grading.results import NO_CONTENT, Findings, Result, Task, has_content
from pipelines.models.caller import Caller
from pipelines.models.messages import ModelStoppedError, PostponedError
from pipelines.run import Run
from pipelines.user_code import load_function, source_of
from warehouse.errors import VerdictlakeError

_USUAL_PROCESSES = 4
_MOST_PROCESSES = 32
_LOAD_SECONDS = 300
_FREE_MS = 50
"""A function that returns this quickly has called no model."""


class _Process:
    def __init__(self) -> None:
        self._stack = ExitStack()
        self._executor = self._stack.enter_context(start_workers(1)).executor

    async def run(self, seconds: float, function: Callable[..., Any], *arguments: Any) -> Any:
        return await asyncio.wait_for(
            asyncio.wrap_future(self._executor.submit(function, *arguments)), seconds
        )

    def kill(self) -> None:
        self._stack.close()


class PythonJudge:
    def __init__(self, judge: Judge, caller: Caller) -> None:
        self._judge, self._target = judge, judge.python or ""
        self._turns = asyncio.Semaphore(min(caller.limits.concurrency or _USUAL_PROCESSES, _MOST_PROCESSES))
        self._idle: list[_Process] = []

    async def grade(
        self,
        task: Task,
        caller: Caller,
        on_start: Callable[[], None],
        store: Callable[[Result], Awaitable[None]],
    ) -> Result | None:
        """Give the result. If it may have cost money, `store` it instead, before the next call starts."""
        async with self._turns:
            if caller.is_stopping or self._judge.name in caller.stopped:
                raise PostponedError
            on_start()
            result = await caller.unless_abandoned(asyncio.create_task(self._grade(task, caller)))
            if result is None:
                raise PostponedError
            if result.duration_ms < _FREE_MS:
                return result
            await store(result)
            return None

    def close(self) -> None:
        while self._idle:
            self._idle.pop().kill()

    async def _grade(self, task: Task, caller: Caller) -> Result:
        result, method = Result(), f"The Python function {self._target}."
        try:
            own = await self._call(task.run, caller, result)
            if task.paired:
                result.compare(
                    [(own, await self._call(task.paired, caller, result))], Evidence(task.run), method
                )
            else:
                result.score(own, Evidence(task.run), method)
        except ValueError as error:
            result.fail(self._judge, str(error))
        return result

    async def _call(self, run: Run, caller: Caller, result: Result) -> Findings:
        if not has_content(run):
            return {self._judge.name: NO_CONTENT}
        process = self._idle.pop() if self._idle else await self._start(caller)
        start = time.perf_counter()
        try:
            findings: Findings | str = await process.run(
                self._judge.timeout, user_function.call, self._judge.name, run
            )
        except BaseException as error:
            process.kill()
            if isinstance(error, TimeoutError):
                raise ValueError(f"The function did not return within {self._judge.timeout:g} s.") from None
            if isinstance(error, BrokenExecutor):
                if caller.is_stopping:  # The signal that stops the job may have reached this process too.
                    raise PostponedError from None
                raise ValueError("The function ended its process, or crashed it.") from None
            raise
        finally:
            result.duration_ms += (time.perf_counter() - start) * 1000
        self._idle.append(process)
        if isinstance(findings, str):
            raise ValueError(findings)
        return findings

    async def _start(self, caller: Caller) -> _Process:
        process, problem = _Process(), "The job was stopped."
        try:
            # A notebook's function has no file that another process could import, so it is sent whole.
            is_only_here = self._target.partition(":")[0] in sys.modules and not source_of(self._target)
            target = load_function(self._target) if is_only_here else self._target
            problem = await process.run(_LOAD_SECONDS, user_function.load, target)
        except Exception as error:
            problem = (
                str(error) if isinstance(error, VerdictlakeError) else f"It cannot be loaded: {error!r:.300}"
            )
        finally:
            if problem:
                process.kill()
        if problem:
            message = f'The judge "{self._judge.name}" was stopped, and its work is still due. {problem}'
            raise ModelStoppedError(caller.stopped.setdefault(self._judge.name, message))
        return process
