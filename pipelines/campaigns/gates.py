"""Decides whether a campaign may pass in CI."""

from pipelines.campaigns.comparison import (
    Side,
    check_comparable,
    compare,
    counterpart,
    scoring_graders,
    sides_of,
)
from pipelines.campaigns.plan import Plan
from pipelines.campaigns.report import Figures
from warehouse.errors import VerdictlakeError
from warehouse.store import Store


def settle_gates(store: Store, plan: Plan, least: float | None, baseline: str | None) -> str | None:
    """Refuse a gate that cannot be checked before anything is paid for, and give the baseline by its id:
    afterwards, its name might mean the new campaign."""
    if least is not None:
        _check_share(least)
    if baseline is None:
        return None
    sides = sides_of(store.snapshot(), baseline)
    for target in plan.targets:
        check_comparable(counterpart(sides, target.name), is_gated=True)
    return sides[0].label if len(sides) == 1 else sides[0].figures.campaign_id


def _check_share(least: float) -> None:
    if not 0 <= least <= 1:
        raise VerdictlakeError(f"--fail-under takes a score from 0 to 1, such as 0.8, not {least:g}.")


def shortfalls(figures: Figures) -> list[str]:
    """What is missing from a campaign. With any of this, it passes no gate."""
    campaign, reasons = figures.campaign, []
    if campaign["status"] != "completed" or campaign["answers"] < campaign["planned"]:
        done = f"{campaign['answers']:,} of {campaign['planned']:,} answers"
        reasons.append(
            f"The campaign is {campaign['status']}, with {done}. {campaign['message'] or ''}".strip()
        )
    reasons += [
        f"{row['target']} failed to give {row['unanswered']:,} of {row['unanswered'] + row['answered']:,} "
        "answers. They count as no points in its test score."
        for row in figures.targets.to_pylist()
        if row["unanswered"]
    ]
    for row in figures.graders.to_pylist():
        pending = row["pending"] if campaign["status"] == "completed" else 0
        if failed := row["failed"] - row["unanswered"] + pending:
            reasons.append(
                f"The grader {row['name']} failed on {failed:,} of the answers of {row['target']}."
            )
    return reasons


def under(figures: Figures, least: float) -> list[str]:
    _check_share(least)
    reasons = [
        f"{row['target']}: {row['name']} is {row['earned']:.3f}, under {least:g}."
        for row in figures.graders.to_pylist()
        if not row["report_only"] and row["earned"] is not None and row["earned"] < least
    ]
    unscored = [row["target"] for row in figures.targets.to_pylist() if row["low"] is None]
    return reasons + [f"{target} has no test score: no scoring grader applied." for target in unscored]


def worse_than(figures: Figures, baseline: list[Side]) -> list[str]:
    """A few tests cannot make a significant difference, so it also counts when tests only ever fell."""
    reasons = []
    for target in (each["name"] for each in figures.campaign["targets"]):
        before = counterpart(baseline, target)
        scoring = [row for row in compare(before, Side(figures, target)).graders if not row["report_only"]]
        for row in scoring:
            has_only_fallen = row["always_fell"] and not row["always_rose"] and row["difference"] < 0
            if row["conclusion"] == "worse" or has_only_fallen:
                change = f"from {row['before']:.2f} to {row['after']:.2f}"
                reasons.append(f"{target}: {row['name']} fell {change} against {before.label}.")
        chosen = {each["name"] for each in figures.campaign["graders"]}
        if not scoring:
            reasons.append(f"{target} shares no scored test with {before.label}, so it cannot be compared.")
        elif lost := chosen.intersection(scoring_graders(before)) - {row["name"] for row in scoring}:
            reasons.append(
                f"{target}: {min(lost)} no longer applies to any test that it scored in {before.label}."
            )
    return reasons
