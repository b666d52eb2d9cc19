"""Why a score moved, what a sample can show, and how far a judge can be trusted."""

import os
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, cast

from pipelines.progress import SILENT, Progress
from verdictlake.api import LakePart, check_limit
from warehouse.figures.window import MOST_DAYS, Window

if TYPE_CHECKING:
    from pipelines.grading.config import Judge
    from verdictlake.api.calibration import Calibration
    from verdictlake.api.drafts import DraftComparison
    from verdictlake.api.explanation import Explanation
    from verdictlake.api.sensitivity import Sensitivity
    from verdictlake.lake import Lake

_ALL_TIME = f"{MOST_DAYS}d"


class Insights(LakePart):
    @property
    def _lake(self) -> "Lake":
        return cast("Lake", self)

    def explain(
        self,
        agent: str,
        rubric: str,
        *,
        window: str = "30d",
        end: date | str | None = None,
        tz: str = "UTC",
        judge: str | None = None,
    ) -> "Explanation":
        """Say when an agent moved on a rubric, on which criteria, and in which runs."""
        self._lake.names().check(agent=agent, rubric=rubric, judge=judge)
        return self._lake.slice(window, end, tz, agent, rubric, judge).explain()

    def calibrate(
        self,
        judge: str | None = None,
        *,
        agent: str | None = None,
        rubric: str | None = None,
        window: str | None = None,
        end: date | str | None = None,
        tz: str = "UTC",
    ) -> "Calibration":
        """Compare judges with people and with each other: over all of history, unless a window is given."""
        self._lake.names().check(agent=agent, rubric=rubric, judge=judge)
        return self._lake.slice(window or _ALL_TIME, end, tz, agent, rubric, judge).calibration()

    def compare_draft(
        self,
        draft: "str | os.PathLike[str] | dict[str, Any] | Judge",
        judge: str | None = None,
        *,
        agent: str | None = None,
        rubric: str | None = None,
        window: str | None = None,
        end: date | str | None = None,
        tz: str = "UTC",
        limit: int = 200,
        max_cost: float | None = None,
        restricted: bool = False,
        progress: Progress = SILENT,
    ) -> "DraftComparison":
        """Run a draft judge over runs that people graded, and compare it with the current version.

        The draft is one judge, or a config in which `judge` or else the only changed judge is meant. Its
        calls are paid for and counted as spend, but no verdict is stored.
        """
        from verdictlake.api.drafts import DraftTrial, read_draft
        from warehouse.figures.calibration import Calibrator
        from warehouse.figures.scan import Scan

        check_limit(limit)
        self._lake.names().check(agent=agent)
        saved = {each.name: each for each in self._lake.judges()}
        edited = read_draft(draft, judge, [each.value for each in saved.values()])
        name = judge or edited.name
        scan = Scan(self.store.snapshot(), Window.parse(window or _ALL_TIME, end, tz), agent, rubric, name)
        trial = DraftTrial(self._lake, Calibrator(scan), max_cost, restricted, progress)
        return trial.compare(edited, saved.get(name), limit)

    def detectable_drop(
        self,
        agents: Sequence[str],
        judges: Sequence[str],
        sample_percent: float,
        runs_per_week: float | None = None,
    ) -> "Sensitivity":
        """Say what drop a rule would show within a week. `runs_per_week` are those that its filters match."""
        from verdictlake.api.sensitivity import sensitivity

        return sensitivity(self.store.snapshot(), agents, judges, sample_percent, runs_per_week)
