"""`verdictlake app`."""

from typing import Annotated

import typer

from verdictlake.cli.options import LakePath

app = typer.Typer()


@app.command("app")
def serve_pages(
    lake: LakePath = None,
    host: Annotated[
        str, typer.Option(metavar="H", help="The address to listen on. Beyond loopback it needs a login.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(metavar="P", min=1, max=65535, help="[default: the first free from 8501]")
    ] = None,
    no_login: Annotated[
        bool, typer.Option("--no-login", help="Let everyone who can reach the app read, edit and spend.")
    ] = False,
) -> None:
    """Serve the pages."""
    from verdictlake.pages.kit.server import serve

    serve(lake, host, port, no_login)
