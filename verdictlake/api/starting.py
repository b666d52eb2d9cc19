"""A first config, fitted to what a lake's runs carry."""

import json
import math
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from pipelines.progress import SILENT, Progress
from verdictlake.api.grading import Grading
from warehouse.errors import VerdictlakeError

if TYPE_CHECKING:
    from pipelines.grading.graders import Grader
    from pipelines.grading.job import Graded
    from pipelines.run import Run

_RUNS_TRIED = 400
_RUNS_FOR_THE_MODEL = 200


@dataclass(frozen=True)
class Started:
    config: str
    """As commented YAML."""
    judges: list[str]
    graded: "Graded"


class Starting(Grading):
    def init(
        self,
        file: str | os.PathLike[str] | None = None,
        *,
        model: str | None = None,
        progress: Progress = SILENT,
    ) -> Started:
        """Choose judges that fit the lake's runs, apply them and grade. `file` gets the config, to edit.

        Only `model` costs money: that LLM grades about 200 of the last 30 days' runs, within the budget.
        """
        if file and Path(file).exists():
            raise VerdictlakeError(f"{file} is there already. Apply it, or name another file.")
        if self.judges():
            raise VerdictlakeError("This lake has judges already. `verdictlake config` prints them to edit.")
        snapshot = self.store.snapshot()
        if not (agents := snapshot.rows("starter/agents")):
            raise VerdictlakeError("The lake has no runs to look at. Read some: `verdictlake ingest PATH`.")
        from pipelines.run_rows import from_rows

        config = _config(from_rows(snapshot.query("starter/latest_runs", limit=_RUNS_TRIED)), agents, model)
        self.apply(yaml.safe_load(config))
        if file:
            try:
                Path(file).write_text(config, encoding="utf-8")
            except OSError as error:
                raise VerdictlakeError(
                    f"{file}: cannot write it: {error.strerror}. The judges are applied all the same, and "
                    "`verdictlake config` prints them."
                ) from error
        graded = self.grade(since=agents[0]["first_day"] if model else None, progress=progress)
        return Started(config, [judge.name for judge in self.judges()], graded)


def _config(runs: Sequence["Run"], agents: list[dict[str, Any]], model: str | None) -> str:
    from jinja2 import Environment

    from pipelines.grading.graders import all_graders

    counts = [(grader, sum(_scores(grader, run) for run in runs)) for grader in all_graders().values()]
    recent_runs = sum(agent["recent_runs"] for agent in agents)
    template = files("verdictlake.samples").joinpath("starter.yaml.jinja").read_text(encoding="utf-8")
    return (
        Environment(trim_blocks=True, keep_trailing_newline=True)
        .from_string(template)
        .render(
            fitting=[(grader, n) for grader, n in counts if n and grader.name != "completion"],
            tried=len(runs),
            has_tools=any(run.tool_steps for run in runs),
            has_answers=any("answer" in run.expected for run in runs),
            model=model and json.dumps(model),
            percent=min(100, math.ceil(100 * _RUNS_FOR_THE_MODEL / recent_runs)),
        )
    )


def _scores(grader: "Grader", run: "Run") -> bool:
    """Say whether a grader that needs no model and no options gives the run a score."""
    from pipelines.grading.graders import CodeGrader

    with suppress(ValueError):  # The run's `expected` is not what this grader reads.
        finding = grader.grade(run, grader.options()) if isinstance(grader, CodeGrader) else None
        return isinstance(finding, list) and any(criterion.points is not None for criterion in finding)
    return False
