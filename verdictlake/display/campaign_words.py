"""A campaign's figures as phrases, for the terminal and the pages alike."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from verdictlake.wording import counted

EMPTY_COLUMN = "An empty column is no signal of quality."
UNGATED = "Ungated: its test score includes report-only graders, so it is never compared with a gated report."


def percent(share: float | None) -> str:
    """Only a perfect score reads as 100%."""
    return "N/A" if share is None else f"{share if share == 1 else min(share, 0.99):.0%}"


def span(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return "no score"
    return f"{low:.2f}" if f"{low:.2f}" == f"{high:.2f}" else f"{low:.2f} to {high:.2f}"


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{round(value, 1):g}"


def grader_mean(row: Mapping[str, Any]) -> str:
    parts = [] if row["mean"] is None else [f"{row['mean']:.2f}"]
    return (
        ", ".join(parts + ([f"{amount(row['mean_value'])} {row['unit']}"] if row["measured"] else [])) or "–"
    )


def grader_range(row: Mapping[str, Any]) -> str:
    if row["measured"]:
        return f"{amount(row['lowest_value'])} to {amount(row['highest_value'])}"
    return span(row["lowest"], row["highest"]) if row["scored"] else "–"


def coverage(target: Mapping[str, Any]) -> str | None:
    idle = target["coverage"]["scored_no_test"]
    return f"Scored no test: {', '.join(idle)}. {EMPTY_COLUMN}" if idle else None


def activity(about: Mapping[str, Any]) -> str:
    """Say what a campaign that is under way is doing."""
    if about["status"] == "preparing":
        sets = ", ".join(f"{row['name']} is {row['status']}" for row in about["data"] or ())
        return f"Preparing data: {sets}" if sets else "Preparing"
    is_asked = about["answers"] == about["planned"]
    doing = "Cancelling" if about["is_cancel_asked"] else "Grading" if is_asked else "Asking and grading"
    return f"{doing}: {about['answers']:,} of {about['planned']:,} answers"


def data_set(row: Mapping[str, Any], started_at: datetime) -> str:
    if row["status"] != "ready":
        return f"{row['name']} ({row['status']})"
    if row["modified_at"] is None:
        return f"{row['name']} ({counted(row['rows'] or 0, 'row')}, in the test set)"
    hours = max(0, int((started_at - row["modified_at"]).total_seconds() // 3600))
    age = counted(hours // 24, "day") if hours >= 48 else counted(hours, "hour") if hours else "under an hour"
    return f"{row['name']} ({counted(row['rows'] or 0, 'row')}, {age} old at the start)"
