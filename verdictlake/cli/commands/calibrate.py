"""How far judges can be trusted, in the terminal."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from verdictlake.cli import options
from verdictlake.cli.output import say, show, show_json, show_table, terminal_progress
from verdictlake.cli.slices import AgentFilter, JudgeFilter, RubricFilter
from verdictlake.wording import AGREEMENT_HEADINGS, agreement_cells, mean_and_range, measure, money

if TYPE_CHECKING:
    from verdictlake.api.calibration import Calibration
    from verdictlake.api.drafts import DraftComparison

app = typer.Typer()

_DISAGREEMENTS_SHOWN = 10


@app.command()
def calibrate(
    judge: JudgeFilter = None,
    agent: AgentFilter = None,
    rubric: RubricFilter = None,
    window: Annotated[
        str | None, typer.Option("--window", metavar="Nd", help="Only these days. [default: all history]")
    ] = None,
    end: options.WindowEnd = None,
    tz: options.TimeZone = "UTC",
    draft: Annotated[
        Path | None,
        typer.Option(
            "--draft", metavar="FILE", help="Try this edit of a judge on the runs that people graded."
        ),
    ] = None,
    limit: Annotated[
        int, typer.Option("--limit", metavar="N", help="Try the draft on at most N runs.")
    ] = 200,
    max_cost: Annotated[
        float | None,
        typer.Option("--max-cost", metavar="USD", help="Spend at most this on the draft's trial."),
    ] = None,
    as_json: options.AsJson = False,
    lake: options.LakePath = None,
) -> None:
    """Compare judges with people and with each other, or try a draft of a judge."""
    opened = options.open_lake(lake)
    scope: dict[str, Any] = {"agent": agent, "rubric": rubric, "window": window, "end": end, "tz": tz}
    if draft is None:
        (show_json if as_json else _show_calibration)(opened.calibrate(judge, **scope))
        return
    with terminal_progress() as progress:
        tried = opened.compare_draft(draft, judge, limit=limit, max_cost=max_cost, progress=progress, **scope)
    (show_json if as_json else _show_draft)(tried)
    for error in tried.errors[:_DISAGREEMENTS_SHOWN]:
        say(f"A grading failed: {error}")
    if tried.errors:
        raise typer.Exit(1)


def _show_calibration(found: "Calibration") -> None:
    _show_part(
        "Agreement with people",
        ["Rubric (judge)", *AGREEMENT_HEADINGS],
        [[measure(row["judge"], row["rubric"]), *agreement_cells(row)] for row in found.people.to_dicts()],
    )
    _show_part(
        "The score that people would give, from randomly drawn grades",
        [
            "Rubric (judge)",
            "People would give",
            "Judge's mean",
            "Those grades alone",
            "Grades",
            "Runs",
            "Days",
        ],
        [
            [
                measure(row["judge"], row["rubric"]),
                mean_and_range(row["estimate"], row["low"], row["high"]),
                mean_and_range(row["judge_mean"], row["judge_low"], row["judge_high"]),
                mean_and_range(row["people_mean"], row["people_low"], row["people_high"]),
                f"{row['n']:,}",
                f"{row['runs']:,}",
                f"{row['first_day']} to {row['last_day']}",
            ]
            for row in found.estimates.to_dicts()
        ],
    )
    _show_part(
        "Agreement between judges",
        ["Rubric (judge)", "Other judge", *AGREEMENT_HEADINGS],
        [
            [measure(row["judge"], row["rubric"]), row["other_judge"], *agreement_cells(row)]
            for row in found.judges.to_dicts()
        ],
    )
    _show_part(
        "Largest disagreements with people",
        ["Run", "Rubric (judge)", "Score", "Stars", "Note"],
        [
            [
                row["run_id"],
                measure(row["judge"], row["rubric"]),
                f"{row['score']:.2f}",
                f"{row['stars']:.2g}",
                row["note"],
            ]
            for row in found.disagreements.head(_DISAGREEMENTS_SHOWN).to_dicts()
        ],
    )
    for remark in filter(None, [found.caveat, found.advice]):
        say(remark)


def _show_draft(tried: "DraftComparison") -> None:
    show(f"{tried!r}\n")
    _show_part(
        "Agreement with people",
        ["Rubric", "Version", *AGREEMENT_HEADINGS],
        [
            [row["rubric"] or "whole run", row["version"], *agreement_cells(row)]
            for row in tried.agreement.to_dicts()
        ],
    )
    _show_part(
        "Cost",
        ["Version", "Runs", "Not scored", "Per run"],
        [[version, runs, unscored, money(usd)] for version, runs, unscored, usd in tried.costs.rows()],
    )


def _show_part(title: str, headings: list[str], rows: list[list[Any]]) -> None:
    if rows:
        show(title)
        show_table(headings, rows)
        show()
