"""Candidate arms beside production, in the terminal."""

import typer

from verdictlake.cli import options
from verdictlake.cli.output import say, show, show_json, show_table
from verdictlake.cli.slices import AgentFilter, JudgeFilter, RubricFilter, why_empty
from verdictlake.wording import (
    arm_costs,
    arm_volume,
    measure,
    preferences,
    share,
    signed_and_range,
    two_decimals,
)

app = typer.Typer()


@app.command()
def candidates(
    window: options.WindowLength = "30d",
    end: options.WindowEnd = None,
    tz: options.TimeZone = "UTC",
    agent: AgentFilter = None,
    rubric: RubricFilter = None,
    judge: JudgeFilter = None,
    as_json: options.AsJson = False,
    lake: options.LakePath = None,
) -> None:
    """Say whether each candidate arm is better or worse than production."""
    opened = options.open_lake(lake)
    view = opened.slice(window, end, tz, agent, rubric, judge)
    arms, compared = view.arms(), view.candidates()
    if arms.is_empty():
        say(
            why_empty(opened, view, "candidates", "No run in this window has an `arm` other than production.")
        )
    if as_json:
        show_json({"arms": arms, "candidates": compared})
        return
    for arm in arms.to_dicts():
        show(f"{arm['agent']}: {arm['arm']} against production. {arm_volume(arm)}")
        for label, own, production in arm_costs(arm):
            show(f"{label}: {own}, {production}")
        rows = compared.filter(agent=arm["agent"], arm=arm["arm"]).to_dicts()
        if not rows:
            show("None of its sampled runs is graded yet.\n")
            continue
        show_table(
            [
                "Rubric",
                "Candidate is",
                "Difference (likely range)",
                "Candidate",
                "Production",
                "Compared",
                "Flipped",
                "Failed",
                "N/A",
            ],
            (
                [
                    measure(row["judge"], row["rubric"]),
                    row["conclusion"],
                    signed_and_range(row["difference"], row["difference_low"], row["difference_high"]),
                    two_decimals(row["mean"]),
                    two_decimals(row["production_mean"]),
                    f"{row['method']}: {preferences(row)}",
                    share(row["flip_rate"]),
                    row["failed"],
                    row["not_applicable"],
                ]
                for row in rows
            ),
        )
        show()
