"""`verdictlake demo`."""

import shlex
from typing import Annotated

import typer

from verdictlake.cli import options, output

app = typer.Typer()


@app.command()
def demo(
    lake: options.LakePath = None,
    model: Annotated[
        str | None, typer.Option(metavar="M", help="Also have this LLM grade about 180 of the runs.")
    ] = None,
    no_app: Annotated[bool, typer.Option("--no-app", help="Do not serve the pages.")] = False,
    port: Annotated[int | None, typer.Option(metavar="P", min=1, max=65535, help="As for `app`.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Generate synthetic logs, ingest and grade them, and open the app."""
    import verdictlake

    with output.terminal_progress() as progress:
        made = verdictlake.demo(lake, model=model, progress=progress)
    if as_json:
        output.show_json({"lake": made.path})
    else:
        output.show(f"The demo's lake is ready. See it: verdictlake report --lake {shlex.quote(made.path)}")
    output.say("Its runs are synthetic, so give your own logs another lake.")
    if not no_app:
        from verdictlake.pages.kit.server import serve

        serve(made.path, port=port)
