"""`verdictlake init`."""

from pathlib import Path
from typing import Annotated

import typer

from verdictlake.cli import options, output
from verdictlake.wording import counted

app = typer.Typer()


@app.command()
def init(
    file: Annotated[Path, typer.Argument(help="Where to write the config.")] = Path("judges.yaml"),
    lake: options.LakePath = None,
    model: Annotated[
        str | None, typer.Option(metavar="M", help="Also have this LLM grade about 200 recent runs.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Write a config with judges that fit the lake's runs, apply it, and grade."""
    with output.terminal_progress() as progress:
        started = options.open_lake(lake).init(file, model=model, progress=progress)
    graded = started.graded
    if as_json:
        output.show_json({"file": str(file), "judges": started.judges, "graded": graded})
    else:
        output.show(f"Wrote and applied {file}, with the judges {', '.join(started.judges)}.")
        output.show(f"{counted(graded.completed, 'grading')} completed, {graded.failed:,} failed.")
        output.say("See the result with `verdictlake app` or `verdictlake report`.")
    raise typer.Exit(0 if graded.is_clean else 1)
