"""One piece of grading work, and what comes of it, whatever the kind of judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from math import fsum, isclose, isfinite
from statistics import fmean
from typing import Any

from pipelines.grading.config import Judge
from pipelines.grading.evidence import Evidence
from pipelines.grading.findings import Criterion, Finding, Measurement, NotApplicable
from pipelines.models.messages import Answer, Subject
from pipelines.run import Run

Findings = Mapping[str, Finding]
"""By rubric."""
Row = dict[str, Any]

_REASONS_SHOWN = 5
NO_CONTENT = NotApplicable("The log holds neither the run's input nor its output.")


@dataclass(frozen=True)
class Assignment:
    """How a judge came to be given a run."""

    judge: Judge
    version: str
    rule: str | None = None
    sample_percent: float | None = None
    instructions: str = ""
    is_picked: bool = False
    is_trial: bool = False


@dataclass(slots=True)
class Task:
    grading_id: str
    assignment: Assignment
    run: Run
    paired: Run | None = None
    """In pair mode, the production run."""
    content_hash: int = 0
    attempt: int = 0
    queued_at: datetime | None = None

    @property
    def subject(self) -> Subject:
        run, paired, assignment = self.run, self.paired, self.assignment
        purpose: Any = "trial" if assignment.is_trial else "pair" if paired else "grading"
        paired_id = paired.run_id if paired else None
        return Subject(
            run.run_id, run.agent, assignment.judge.name, purpose, run.campaign_id, paired_id, self.attempt
        )


@dataclass(slots=True)
class Result:
    verdicts: list[Row] = field(default_factory=list)
    comparisons: list[Row] = field(default_factory=list)
    error: str | None = None
    duration_ms: float = 0
    answers: list[Answer] = field(default_factory=list)
    prompt: str | None = None
    analysis: str | None = None
    is_shortened: bool = False

    def fail(self, judge: Judge, error: str) -> None:
        self.error, self.comparisons = error, []
        self.verdicts = [
            {"rubric": name, "outcome": "failed", "reasoning": error} for name in judge.rubric_names
        ]

    def score(self, findings: Findings, evidence: Evidence, method: str) -> None:
        """Raise ValueError for points that cannot be."""
        self.verdicts = [_verdict(rubric, finding, evidence, method) for rubric, finding in findings.items()]

    def compare(self, orders: Sequence[tuple[Findings, Findings]], evidence: Evidence, method: str) -> None:
        """Take the candidate's findings and production's, from each order in which they were shown."""
        for rubric in orders[0][0]:
            absent = NotApplicable("The judge gave no verdict.")
            sides = [
                [_verdict(rubric, side.get(rubric, absent), evidence, method) for side in order]
                for order in orders
            ]
            scores = [(own.get("score"), other.get("score")) for own, other in sides]
            if any(None in pair for pair in scores):
                unscored = NotApplicable("The rubric did not give both runs a score.")
                self.verdicts.append(_verdict(rubric, unscored, evidence, method))
                continue
            preferences = {_preference(*pair) for pair in scores}  # type: ignore[arg-type]
            candidate, production = (fmean(side) for side in zip(*scores, strict=True))
            self.verdicts.append(
                sides[0][0] | {"score": candidate, "points": candidate * sides[0][0]["max_points"]}
            )
            is_flipped = len(preferences) > 1
            self.comparisons.append(
                {"rubric": rubric, "candidate_score": candidate, "production_score": production}
                | {"preference": "tie" if is_flipped else preferences.pop(), "is_flipped": is_flipped}
            )


def has_content(run: Run) -> bool:
    """Say whether there is anything to judge. Some logs keep only a run's tokens and time."""
    return not (run.status == "completed" and run.input is None and run.output is None)


def _preference(candidate: float, production: float) -> str:
    return (
        "tie" if isclose(candidate, production, abs_tol=1e-9) else "win" if candidate > production else "loss"
    )


def _verdict(rubric: str, finding: Finding, evidence: Evidence, method: str) -> Row:
    verdict: Row = {"rubric": rubric, "method": method, "outcome": "not_applicable"}
    if isinstance(finding, NotApplicable):
        verdict["reasoning"] = finding.reason
        return verdict
    if isinstance(finding, Measurement):
        if not _is_number(finding.value):
            raise ValueError(f'"{rubric}" has the value {finding.value!r}, which is not a number.')
        verdict |= {"outcome": "measured", "value": finding.value, "unit": finding.unit}
        finding = finding.criteria
    criteria = verdict["criteria"] = [_criterion(each, evidence) for each in finding]
    if counted := [each for each in criteria if each["points"] is not None]:
        points, most = (
            fsum([each["points"] for each in counted]),
            fsum([each["max_points"] for each in counted]),
        )
        verdict |= {"outcome": "scored", "score": points / most, "points": points, "max_points": most}
    verdict["reasoning"] = _gist(counted or criteria)
    return verdict


def _gist(criteria: list[Row]) -> str | None:
    """Give the first reasons. Those for lost points name their criteria, since lists show them alone."""
    lost = [each for each in criteria if each["status"] in ("partial", "fail")]
    names: dict[str, list[str]] = {}
    for each in (lost or criteria)[:_REASONS_SHOWN]:
        if each["reasoning"]:
            names.setdefault(each["reasoning"], []).append(each["name"])
    return " ".join(f"{'; '.join(names[why])}: {why}" if lost else why for why in names) or None


def _criterion(criterion: Criterion, evidence: Evidence) -> Row:
    points, most = criterion.points, criterion.max_points
    if not (
        _is_number(most) and most > 0 and (points is None or (_is_number(points) and 0 <= points <= most))
    ):
        raise ValueError(
            f'"{criterion.name}" has {points!r} points, which is not a number from 0 to {most!r}.'
        )
    status = "info" if points is None else "pass" if points == most else "partial" if points else "fail"
    quotes = [evidence.look_up(quote) for quote in criterion.evidence if quote.strip()]
    return {
        "name": criterion.name,
        "status": status,
        "points": None if points is None else float(points),
        "max_points": float(most),
        "reasoning": criterion.reasoning,
        "evidence": quotes,
    }


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and isfinite(value)
