"""Grades with a model: one call for all rubrics, and one repair if the reply cannot be used."""

import asyncio
from collections.abc import Callable

import msgspec

from pipelines.grading.config import Judge
from pipelines.grading.evidence import Evidence
from pipelines.grading.findings import NotApplicable
from pipelines.grading.form import Form
from pipelines.grading.graders import ModelGrader
from pipelines.grading.results import NO_CONTENT, Findings, Result, Task, has_content
from pipelines.grading.transcript import blinded, cut, transcript
from pipelines.models.caller import Caller
from pipelines.models.messages import CallFailedError, Request, TooLongError
from pipelines.models.terms import Terms
from pipelines.run import Run

_USUAL_RUN_CHARS = 100_000
_FEWEST_RUN_CHARS = 1_000
_CAUTIOUS_CHARS_PER_TOKEN = 2.5


class LlmJudge:
    def __init__(self, judge: Judge, terms: Terms) -> None:
        self.model = judge.model_settings
        self._judge, self._grader = judge, judge.grader
        self._forms = {is_pair: Form(judge, is_pair=is_pair) for is_pair in (False, True)}
        self._run_chars = judge.max_run_chars or _USUAL_RUN_CHARS
        if terms.window and not judge.max_run_chars:
            fitting = terms.window * _CAUTIOUS_CHARS_PER_TOKEN - len(self._forms[True].system)
            self._run_chars = max(min(self._run_chars, int(fitting)), _FEWEST_RUN_CHARS)
        count = sum(len(rubric.criteria) for rubric in judge.rubrics)
        points = f"Points from {judge.model} for {count} {'criterion' if count == 1 else 'criteria'}"
        self._method = (
            self._grader.measures if self._grader else f"{points}, over the maximum of those that apply."
        )

    def form(self, task: Task) -> Form:
        return self._forms[task.paired is not None]

    def skip(self, task: Task) -> NotApplicable | None:
        """Say why no call is needed, if none is."""
        for run in filter(None, [task.run, task.paired]):
            if not has_content(run):
                return NO_CONTENT
            if isinstance(self._grader, ModelGrader) and (reason := self._grader.skip(run)):
                return reason
        return None

    def requests(self, task: Task, run_chars: int | None = None) -> tuple[list[Request], bool]:
        """Give one request, or one for each order of a pair, and whether a run was shortened."""
        runs: list[Run] = [task.run]
        if task.paired:
            runs = [blinded(task.run, task.paired), blinded(task.paired, task.run)]
        shown = [transcript(run, (run_chars or self._run_chars) // len(runs)) for run in runs]
        texts = [text for text, _ in shown]
        orders = [texts, texts[::-1]] if task.paired else [texts]
        requests = [self.form(task).request(order, task.assignment.instructions) for order in orders]
        return requests, any(is_shortened for _, is_shortened in shown)

    async def grade(self, task: Task, caller: Caller, on_start: Callable[[], None]) -> Result:
        result, evidence = Result(), Evidence(task.run)
        try:
            if reason := self.skip(task):
                result.score(dict.fromkeys(self._judge.rubric_names, reason), evidence, self._method)
                return result
            orders = await self._ask_within_window(task, caller, on_start, result)
            if task.paired:
                method = f"{self._method} Shown blind beside production, in both orders."
                result.compare([(orders[0][0], orders[0][1]), (orders[1][1], orders[1][0])], evidence, method)
            else:
                result.score(orders[0][0], evidence, self._method)
        except (CallFailedError, ValueError) as error:
            result.fail(self._judge, str(error))
        result.duration_ms = sum(answer.duration_ms for answer in result.answers)
        return result

    async def _ask_within_window(
        self, task: Task, caller: Caller, on_start: Callable[[], None], result: Result
    ) -> list[list[Findings]]:
        run_chars = self._run_chars
        while True:
            requests, result.is_shortened = self.requests(task, run_chars)
            result.prompt = "\n\n".join(message["content"] for message in requests[0].messages)
            asks = (self._ask(request, task, caller, on_start, result) for request in requests)
            # Both orders must end before either's failure is raised, or a paid answer would go uncounted.
            replies = await asyncio.gather(*asks, return_exceptions=True)
            error = next((reply for reply in replies if isinstance(reply, BaseException)), None)
            if error is None:
                read = [reply for reply in replies if not isinstance(reply, BaseException)]
                result.analysis = read[0][1]
                return [findings for findings, _ in read]
            run_chars = min(run_chars, len(requests[0].messages[-1]["content"])) // 2
            if not isinstance(error, TooLongError) or run_chars < _FEWEST_RUN_CHARS // 2:
                raise error

    async def _ask(
        self, request: Request, task: Task, caller: Caller, on_start: Callable[[], None], result: Result
    ) -> tuple[list[Findings], str]:
        result.answers.append(answer := await caller.call(self.model, request, task.subject, on_start))
        try:
            return self.form(task).read(answer)
        except ValueError as error:
            repair = [
                {"role": "assistant", "content": cut(answer.text, 1_500).strip() or "(nothing)"},
                {"role": "user", "content": f"{error} Reply again with the whole JSON object, and be brief."},
            ]
        request = msgspec.structs.replace(request, messages=request.messages + repair)
        result.answers.append(answer := await caller.call(self.model, request, task.subject, on_start))
        return self.form(task).read(answer)
