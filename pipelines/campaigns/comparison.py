"""Sets two campaigns, or two targets of one, side by side, test by test."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from pipelines.campaigns import records
from pipelines.campaigns.report import Figures
from warehouse.errors import VerdictlakeError
from warehouse.snapshot import Snapshot


@dataclass(frozen=True)
class Side:
    figures: Figures
    target: str

    @property
    def label(self) -> str:
        return f"{self.figures.campaign_id}:{self.target}"


@dataclass(frozen=True)
class Compared:
    before: str
    after: str
    graders: list[dict[str, Any]]
    worse: list[dict[str, Any]]
    """One row per test and scoring grader whose score fell."""
    unpaired: list[str]
    notes: list[str]


def sides_of(snapshot: Snapshot, wanted: str) -> list[Side]:
    """Read `ID` as all of a campaign's targets, and `ID:TARGET` as one."""
    names = {row[key] for row in records.all_campaigns(snapshot) for key in ("campaign_id", "name")}
    name, _, target = (wanted, "", "") if wanted in names else wanted.partition(":")
    figures = Figures(snapshot, records.find(snapshot, name))
    targets = [each["name"] for each in figures.campaign["targets"]]
    if target and target not in targets:
        raise VerdictlakeError(f'"{name}" has no target "{target}". It has: {", ".join(targets)}.')
    return [Side(figures, each) for each in targets if target in ("", each)]


def choose_sides(snapshot: Snapshot, before: str, after: str | None) -> tuple[Side, Side]:
    first = sides_of(snapshot, before)
    if after is None:
        if len(first) != 2:
            raise VerdictlakeError(
                f'"{before}" does not have two targets. Name another campaign to compare with.'
            )
        return first[0], first[1]
    second = sides_of(snapshot, after)
    one = counterpart(first, second[0].target if len(second) == 1 else None)
    return one, counterpart(second, one.target)


def counterpart(sides: list[Side], target: str | None) -> Side:
    """Give the only side, or else the one whose target has this name."""
    for side in sides:
        if len(sides) == 1 or side.target == target:
            return side
    choices = ", ".join(side.label for side in sides)
    raise VerdictlakeError(f"That campaign has several targets. Name one: {choices}.")


def check_comparable(before: Side, is_gated: bool) -> None:
    if before.figures.campaign["is_gated"] != is_gated:
        raise VerdictlakeError(
            "An ungated report cannot be compared with a gated one: its score mixes in report-only graders."
        )


def compare(before: Side, after: Side) -> Compared:
    check_comparable(before, after.figures.campaign["is_gated"])
    values = {
        "before_id": before.figures.campaign_id,
        "before_target": before.target,
        "scores_before": before.figures.test_scores,
        "after_id": after.figures.campaign_id,
        "after_target": after.target,
        "scores_after": after.figures.test_scores,
    }
    pairs = after.figures.query("pairs", **values)
    unpaired = after.figures.query("unpaired", **values)["test_id"].to_pylist()
    graders = [_with_interval(row) for row in after.figures.query("differences", pairs=pairs).to_pylist()]
    notes = _notes(before, after, unpaired, {row["name"] for row in graders})
    return Compared(before.label, after.label, graders, _fallen(pairs), unpaired, notes)


def _with_interval(row: dict[str, Any]) -> dict[str, Any]:
    from warehouse.statistics.differences import paired_difference  # It loads SciPy.

    difference = paired_difference(row.pop("differences"))
    return {
        "name": row.pop("grader"),
        "difference": difference.mean,
        "low": difference.low,
        "high": difference.high,
        "tests": int(difference.n),
        "conclusion": difference.conclusion,
    } | row


def _fallen(pairs: pa.Table) -> list[dict[str, Any]]:
    shown = ("test_id", "prompt", "grader", "before", "after", "difference")
    return [
        {key: row[key] for key in shown}
        for row in pairs.to_pylist()
        if row["difference"] < 0 and not row["report_only"]
    ]


def _notes(before: Side, after: Side, unpaired: list[str], shared: set[str]) -> list[str]:
    notes = []
    if unpaired:
        notes.append(
            f"Left out, as missing from the second or edited: {len(unpaired):,} of the first's tests."
        )
    if lost := [name for name in scoring_graders(before) if name not in shared]:
        notes.append(f"Scored tests in the first, but none of them in the second: {', '.join(lost)}.")
    if len({side.figures.campaign["grader_model"] for side in (before, after)} - {None}) > 1:
        notes.append("The grader models differ, so a difference may be theirs and not the targets'.")
    for side in (before, after):
        if side.figures.campaign["status"] != "completed":
            notes.append(
                f"{side.label} is {side.figures.campaign['status']}: only what it finished is compared."
            )
        [counts] = [row for row in side.figures.targets.to_pylist() if row["target"] == side.target]
        if counts["unanswered"]:
            notes.append(
                f"{side.label} failed to give {counts['unanswered']:,} of its answers. They earn no points."
            )
    return notes


def scoring_graders(side: Side) -> list[str]:
    rows = side.figures.graders.to_pylist()
    return [
        row["name"]
        for row in rows
        if row["target"] == side.target and row["scored"] and not row["report_only"]
    ]
