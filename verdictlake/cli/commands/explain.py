"""Why a score moved, in the terminal."""

from textwrap import shorten
from typing import Annotated

import typer

from verdictlake.cli import options
from verdictlake.cli.output import show, show_json, show_table
from verdictlake.cli.slices import JudgeFilter
from verdictlake.wording import signed, two_decimals

app = typer.Typer()

_CRITERIA_SHOWN = 8


@app.command()
def explain(
    agent: Annotated[str, typer.Option("--agent", metavar="NAME", help="The agent that moved.")],
    rubric: Annotated[str, typer.Option("--rubric", metavar="NAME", help="The rubric that it moved on.")],
    window: options.WindowLength = "30d",
    end: options.WindowEnd = None,
    tz: options.TimeZone = "UTC",
    judge: JudgeFilter = None,
    as_json: options.AsJson = False,
    lake: options.LakePath = None,
) -> None:
    """Say when a score moved, on which criteria, and in which runs."""
    found = options.open_lake(lake).explain(agent, rubric, window=window, end=end, tz=tz, judge=judge)
    if as_json:
        show_json(found)
        return
    show(repr(found))
    if found.is_significant and len(found.criteria):
        show()
        show_table(
            ["Criterion", "Judge", "Before", "Since", "Part of the move"],
            (
                [
                    row["criterion"],
                    row["judge"],
                    two_decimals(row["previous_mean"]),
                    two_decimals(row["mean"]),
                    signed(row["explained"]),
                ]
                for row in found.criteria.head(_CRITERIA_SHOWN).to_dicts()
            ),
        )
    show()
    show_table(
        ["Example run", "Score", "The judge's reasons"],
        (
            [
                row["run_id"],
                two_decimals(row["score"]),
                shorten(row["reasoning"] or "", 120, placeholder=" …"),
            ]
            for row in found.examples.to_dicts()
        ),
    )
