"""Grades with the built-in graders that need no model."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pipelines.grading.config import Judge
from pipelines.grading.evidence import Evidence
from pipelines.grading.findings import Finding
from pipelines.grading.graders import CodeGrader, IterationGrader
from pipelines.grading.results import NO_CONTENT, Result, Task, has_content
from pipelines.run import Run


class BuiltinJudge:
    def __init__(self, judge: Judge, iterations: Mapping[str, Sequence[Run]]) -> None:
        grader = judge.grader
        assert isinstance(grader, CodeGrader | IterationGrader)
        options = grader.options.model_validate(judge.options)
        self._judge, self._grader = judge, grader
        grade: Callable[..., Any] = grader.grade
        self._find: Callable[[Run], Finding] = (
            (lambda run: grade(run, iterations.get(run.run_id, ()), options))
            if isinstance(grader, IterationGrader)
            else (lambda run: grade(run, options))
        )

    def grade(self, task: Task, evidence: Evidence) -> Result:
        result, start, method = Result(), time.perf_counter(), self._grader.measures
        try:
            if task.paired:
                result.compare([(self._findings(task.run), self._findings(task.paired))], evidence, method)
            else:
                result.score(self._findings(task.run), evidence, method)
        except Exception as error:  # One odd run must not end a job.
            result.fail(
                self._judge, str(error) if type(error) is ValueError else f"The grader raised {error!r}."
            )
        result.duration_ms = round((time.perf_counter() - start) * 1000, 2)
        return result

    def _findings(self, run: Run) -> dict[str, Finding]:
        finding = self._find(run)
        # A measurement needs no content, but an absent answer must not score as a wrong one.
        is_judgeable = has_content(run) or "limit" in self._grader.options.model_fields
        return {self._grader.name: finding if is_judgeable else NO_CONTENT}
