"""Figures as short phrases, the same in the terminal and on a page."""

from typing import Any

from pipelines.wording import counted as counted
from pipelines.wording import money as money

AGREEMENT_HEADINGS = ("Runs", "Within one star", "Beyond chance", "Kappa (likely range)")
_NOTHING = "–"


def two_decimals(value: float | None) -> str:
    return _NOTHING if value is None else f"{value:.2f}"


def signed(difference: float) -> str:
    return f"{round(difference, 2) + 0:+.2f}"


def share(part: float | None) -> str:
    return _NOTHING if part is None else f"{part:.0%}"


def duration(ms: float | None) -> str:
    if ms is None:
        return "unknown"
    if ms < 1_000:
        return f"{ms:.0f} ms"
    return f"{ms / 1_000:.1f} s" if ms < 120_000 else f"{ms / 60_000:,.0f} min"


def mean_and_range(mean: float | None, low: float | None, high: float | None) -> str:
    return "no score" if mean is None else f"{mean:z.2f} ({low:z.2f} to {high:z.2f})"


def signed_and_range(difference: float | None, low: float, high: float) -> str:
    return _NOTHING if difference is None else f"{signed(difference)} ({signed(low)} to {signed(high)})"


def measure(judge: str, rubric: str | None) -> str:
    return judge if rubric == judge else f"{rubric or 'whole run'} ({judge})"


def agreement_cells(row: dict[str, Any]) -> list[str]:
    kappa = (row["kappa"], row["kappa_low"], row["kappa_high"])
    return [
        f"{row['n']:,}",
        f"{row['agreement']:.0%} ({row['agreement_low']:.0%} to {row['agreement_high']:.0%})",
        row["strength"],
        _NOTHING if row["kappa"] is None else mean_and_range(*kappa),
    ]


def arm_volume(arm: dict[str, Any]) -> str:
    days = " to ".join(dict.fromkeys(str(arm[end]) for end in ("first_day", "last_day")))
    paired = f"Production answered {arm['paired_runs']:,} of the same requests."
    return f"{counted(arm['runs'], 'run')}, {days}. {paired}"


def arm_costs(arm: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Give a label, the candidate's figure, and production's."""
    figures = (
        ("Mean cost per run", money, "cost_usd", arm["cost_change"]),
        ("Median duration", duration, "duration_ms", arm["duration_change"]),
        ("Failed runs", share, "failure_rate", None),
    )
    return [
        (
            label,
            spell(arm[name]) + ("" if change is None else f" ({change:+.0%})"),
            f"against {spell(arm[f'production_{name}'])} in production",
        )
        for label, spell, name, change in figures
    ]


def preferences(row: dict[str, Any]) -> str:
    if row["wins"] is None:
        return f"{counted(row['n'], 'score')} against {row['production_n']:,}"
    return f"{row['wins']:,} won, {row['ties']:,} tied, {row['losses']:,} lost"
