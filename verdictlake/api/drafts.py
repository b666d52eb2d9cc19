"""Compares a draft of a judge with its current version, on runs that people graded."""

import os
from dataclasses import dataclass
from typing import Any

import polars as pl

from pipelines.grading.config import Config, Judge
from pipelines.grading.definitions import Saved
from pipelines.progress import Progress
from pipelines.settings_file import Document, read_document
from verdictlake.api import frame
from verdictlake.api.calibration import with_strength
from verdictlake.api.grading import Grading
from verdictlake.wording import counted
from warehouse.errors import VerdictlakeError
from warehouse.figures.calibration import Calibrator
from warehouse.statistics.differences import paired_difference

_CLOSER = {"better": "is closer to people than", "worse": "is further from people than"}
_CHANGE = {
    "rubric": pl.String, "conclusion": pl.String, "gain": pl.Float64, "low": pl.Float64, "high": pl.Float64,
    "n": pl.Int64,
}  # fmt: skip


@dataclass(frozen=True, repr=False)
class DraftComparison:
    agreement: pl.DataFrame
    """With people, for each rubric of the `current` version and the `draft`, on the runs that both scored."""
    changes: pl.DataFrame
    """For each rubric, how much closer to people's grades the draft's scores are."""
    costs: pl.DataFrame
    """Each version's cost per run, and the runs that it could not score."""
    errors: list[str]
    """Why gradings of this trial failed."""

    def sentences(self) -> list[str]:
        lines = [
            f"{row['rubric'] or 'Whole run'}: "
            + (
                f"the draft {_CLOSER[row['conclusion']]} the current version"
                if row["conclusion"] in _CLOSER
                else "cannot tell yet which version is closer to people"
            )
            + f", on {counted(row['n'], 'run')}."
            for row in self.changes.to_dicts()
        ]
        return lines or [
            "The two versions scored no run on the same rubric, so neither can be called closer."
        ]

    def __repr__(self) -> str:
        return "\n".join(self.sentences())


def read_draft(
    draft: str | os.PathLike[str] | dict[str, Any] | Judge, name: str | None, current: list[Judge]
) -> Judge:
    if isinstance(draft, Judge):
        return draft
    document = Document(draft) if isinstance(draft, dict) else read_document(os.fspath(draft))
    if not (isinstance(document.values, dict) and "judges" in document.values):
        return document.validated(Judge)
    judges = document.validated(Config).judges
    if len(judges) > 1:
        judges = [each for each in judges if (each.name == name if name else each not in current)]
    if len(judges) != 1:
        found = f'has no judge "{name}"' if name else f"changes {counted(len(judges), 'judge')}"
        raise VerdictlakeError(f"{document.name or 'The draft'} {found}. Name the one to try with --judge.")
    return judges[0]


@dataclass
class DraftTrial:
    lake: Grading
    calibrator: Calibrator
    max_cost: float | None
    """What is left to spend, over both versions."""
    restricted: bool
    progress: Progress

    def compare(self, draft: Judge, current: Saved[Judge] | None, limit: int) -> DraftComparison:
        """A judge that is known only by its imported scores has no `current` definition to run."""
        query, judged = self.calibrator.query, self.calibrator.judged
        runs = query("graded_runs", judged=judged, limit=limit)["run_id"].to_pylist()
        if not runs:
            raise VerdictlakeError(
                "People have graded no run to try the draft on. Grade some on the Review page, or add them "
                "with `verdictlake import-grades`. Nothing was spent."
            )
        if not (current or len(judged)):
            raise VerdictlakeError(
                f'The lake has no judge "{draft.name}" to compare the draft with. Name the judge that it '
                "would replace with --judge. Nothing was spent."
            )
        known = frame(query("known", judged=judged, runs=runs, version=current and current.version))
        outcomes = [known.with_columns(side=pl.lit("current")), self._try(draft, runs, "draft")]
        if current and (missing := sorted(set(runs) - set(known["run_id"]))):
            outcomes.append(self._try(current.value, missing, "current"))
        return _compared(self.calibrator, pl.concat(outcomes, how="diagonal_relaxed"))

    def _try(self, judge: Judge, runs: list[str], side: str) -> pl.DataFrame:
        trial = self.lake.try_judge(
            judge, runs, restricted=self.restricted, max_cost=self.max_cost, progress=self.progress
        )
        if self.max_cost is not None:
            self.max_cost = max(self.max_cost - (trial.cost_usd or 0), 0)
        gradings = trial.gradings.select("run_id", "cost_usd", "error", side=pl.lit(side))
        return gradings.join(trial.verdicts.select("run_id", "rubric", "score"), "run_id", "left")


def _compared(calibrator: Calibrator, outcomes: pl.DataFrame) -> DraftComparison:
    rows = outcomes.to_arrow()
    matched = calibrator.query("matched", judged=calibrator.query("tried", outcomes=rows))
    changes = [
        (row["rubric"], gain.conclusion, gain.mean, gain.low, gain.high, gain.n)
        for row in calibrator.query("closer", matched=matched).to_pylist()
        for gain in [paired_difference(row["gains"])]
    ]
    agreement = with_strength(frame(calibrator.agreement(matched, ["rubric", "judge"])))
    return DraftComparison(
        agreement=agreement.rename(
            lambda name: name.replace("other_", "people_").replace("judge", "version")
        ),
        changes=pl.DataFrame(changes, _CHANGE, orient="row").sort("rubric"),
        costs=frame(calibrator.query("trial_costs", outcomes=rows)),
        errors=outcomes["error"].drop_nulls().unique().sort().to_list(),
    )
