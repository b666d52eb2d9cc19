"""`verdictlake graders`"""

import typer

from verdictlake.cli.options import AsJson, LakePath, open_lake
from verdictlake.cli.output import show, show_json, show_table

app = typer.Typer()


@app.command()
def graders(lake: LakePath = None, as_json: AsJson = False) -> None:
    """List the built-in graders, with what each measures and needs."""
    found = open_lake(lake).graders()
    if as_json:
        return show_json(found)
    rows = [
        (row["group"], row["name"] + " (m)" * row["needs_model"], row["measures"], row["needs"])
        for row in found.to_dicts()
    ]
    show_table(["Group", "Grader", "Measures", "Needs"], rows)
    return show("\n(m) needs a model. A run that lacks what a grader needs is N/A, never zero.")
