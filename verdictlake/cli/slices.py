"""What the commands that show figures share."""

import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from verdictlake.cli import options
from warehouse.errors import NotFoundError

if TYPE_CHECKING:
    from verdictlake.api.slice import Slice
    from verdictlake.lake import Lake

AgentFilter = Annotated[str | None, typer.Option("--agent", metavar="NAME", help="Only this agent.")]
RubricFilter = Annotated[str | None, typer.Option("--rubric", metavar="NAME", help="Only this rubric.")]
JudgeFilter = Annotated[str | None, typer.Option("--judge", metavar="NAME", help="Only this judge.")]


def command_for(lake: "Lake", view: "Slice", name: str, **changes: object) -> str:
    """Give the command that shows this slice, with some options changed."""
    window = view.window
    chosen = {
        "window": window.length,
        "end": window.last_day,
        "tz": None if window.tz == "UTC" else window.tz,
        "agent": view.agent,
        "rubric": view.rubric,
        "judge": view.judge,
        "lake": None if lake.path == options.open_lake("lake").path else lake.path,
    } | changes
    words = (word for key, value in chosen.items() if value is not None for word in (f"--{key}", str(value)))
    return shlex.join(["verdictlake", name, *words])


def why_empty(lake: "Lake", view: "Slice", command: str, otherwise: str) -> str:
    names = lake.names()
    try:
        names.check(agent=view.agent, rubric=view.rubric, judge=view.judge)
    except NotFoundError as error:
        return str(error)
    if offer := view.offer():
        there = command_for(lake, view, command, window=offer.window.length, end=offer.window.last_day)
        return f"{offer.message} To see them:\n  {there}"
    return otherwise if names.agents else "The lake has no runs yet. Add some with `verdictlake ingest`."
