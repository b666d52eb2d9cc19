"""Options that several commands share."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from verdictlake.lake import Lake

LakePath = Annotated[
    str | None,
    typer.Option(
        "--lake", metavar="PATH", help="A folder or s3://… [default: VERDICTLAKE_LAKE, else ./lake]"
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
ClusterAddress = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Concurrency = Annotated[
    int | None, typer.Option(metavar="N", help="The most calls at once. [default: adapts to the provider]")
]
WindowLength = Annotated[
    str, typer.Option("--window", metavar="Nd", help="7d, 30d, 90d or any number of days.")
]
WindowEnd = Annotated[
    str | None, typer.Option("--end", metavar="DATE", help="The window's last day. [default: today]")
]
TimeZone = Annotated[
    str, typer.Option("--tz", metavar="ZONE", help="The time zone that days are counted in.")
]


def set_default_lake(path: str | None) -> None:
    """Let `--lake` stand before the command as well as after it."""
    if path:
        os.environ["VERDICTLAKE_LAKE"] = path


def open_lake(path: str | None) -> "Lake":
    from verdictlake.lake import Lake

    return Lake(path)
