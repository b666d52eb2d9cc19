"""The Overview, in the terminal."""

import shlex
from typing import TYPE_CHECKING, Annotated, Any

import typer

from verdictlake.cli import options
from verdictlake.cli.output import say, show, show_json, show_table
from verdictlake.wording import counted, mean_and_range, signed

if TYPE_CHECKING:
    import polars as pl

    from verdictlake.api.slice import Slice
    from verdictlake.lake import Lake

app = typer.Typer()

AgentFilter = Annotated[str | None, typer.Option("--agent", metavar="NAME", help="Only this agent.")]
RubricFilter = Annotated[str | None, typer.Option("--rubric", metavar="NAME", help="Only this rubric.")]
JudgeFilter = Annotated[str | None, typer.Option("--judge", metavar="NAME", help="Only this judge.")]

_BARS = "▁▂▃▄▅▆▇█"
_CHARTED_DAYS = 30
_NOISE_SHOWN = 5


@app.command()
def report(
    window: options.WindowLength = "30d",
    end: options.WindowEnd = None,
    tz: options.TimeZone = "UTC",
    agent: AgentFilter = None,
    rubric: RubricFilter = None,
    judge: JudgeFilter = None,
    as_json: options.AsJson = False,
    lake: options.LakePath = None,
) -> None:
    """Show where quality stands, what moved, and who judged it."""
    opened = options.open_lake(lake)
    view = opened.slice(window, end, tz, agent, rubric, judge)
    tiles = view.tiles().row(0, named=True)
    if as_json:
        days = {"first_day": view.window.first_day, "last_day": view.window.last_day, "tz": tz}
        frames = {name: getattr(view, name)() for name in ("rubrics", "daily", "movers", "evaluators")}
        show_json({"window": days, "tiles": tiles, **frames, "changes": view.changes()})
    else:
        _show_tiles(view, tiles)
        if tiles["evals"]:
            _show_rubrics(view)
            _show_movers(opened, view)
        _show_judges(view.evaluators())
    if not tiles["evals"]:
        say(why_empty(opened, view, "report"))


def command_for(lake: "Lake", view: "Slice", name: str) -> str:
    """Give the command that shows this slice."""
    window = view.window
    chosen = {
        "window": window.length,
        "end": window.last_day,
        "tz": None if window.tz == "UTC" else window.tz,
    }
    chosen |= {"agent": view.agent, "rubric": view.rubric, "judge": view.judge}
    chosen["lake"] = None if lake.path == options.open_lake("lake").path else lake.path
    words = (word for key, value in chosen.items() if value is not None for word in (f"--{key}", str(value)))
    return shlex.join(["verdictlake", name, *words])


def why_empty(lake: "Lake", view: "Slice", command: str) -> str:
    from warehouse.errors import did_you_mean

    names = lake.names()
    for kind, known in (("agent", names.agents), ("rubric", names.rubrics), ("judge", names.judges)):
        if (name := getattr(view, kind)) is not None and name not in known:
            return f'The lake has no {kind} "{name}".{did_you_mean(name, known)}'
    if offer := view.offer():
        days = offer.window
        there = lake.slice(days.length, days.last_day, days.tz, view.agent, view.rubric, view.judge)
        return f"{offer.message} To see them:\n  {command_for(lake, there, command)}"
    if not names.agents:
        return "The lake has no runs yet. Add some with `verdictlake ingest`."
    return "No sampled run in this window has been graded. Run `verdictlake grade`, or widen the window."


def _show_tiles(view: "Slice", tiles: dict[str, Any]) -> None:
    show(str(view.window))
    show(", ".join(counted(tiles[f"{noun}s"], noun) for noun in ("eval", "agent", "judge")))
    failed = counted(tiles["failed"], "failed grading")
    show(f"{counted(tiles['verdicts'], 'score')}, {failed}, {tiles['not_applicable']:,} not applicable")
    if tiles["picked"]:
        show(f"Picked for grading, and so in no trend: {counted(tiles['picked'], 'run')}")
    if tiles["weakest_rubric"] is not None:
        show(f"Weakest rubric: {tiles['weakest_rubric']} {tiles['weakest_mean']:.2f}")


def _show_rubrics(view: "Slice") -> None:
    shown = min(view.window.days, _CHARTED_DAYS)
    bars: dict[str, list[str]] = {}
    for day, rubric, mean in view.daily().select("day", "rubric", "mean").iter_rows():
        if (age := (view.window.last_day - day).days) < shown:
            bars.setdefault(rubric, ["·"] * shown)[-1 - age] = _BARS[round(mean * (len(_BARS) - 1))]
    show()
    show_table(
        ["Rubric", "Mean (likely range)", "Scores", "Failed", "N/A", f"Last {counted(shown, 'day')}"],
        (
            [row["rubric"], *_mean_cells(row), "".join(bars.get(row["rubric"], ""))]
            for row in view.rubrics().to_dicts()
        ),
    )


def _show_movers(lake: "Lake", view: "Slice") -> None:
    movers = view.movers().to_dicts()
    show()
    if not movers:
        show(f"Nothing to compare with the {counted(view.window.days, 'day')} before.")
        return
    real = [row for row in movers if row["is_significant"]]
    noise = sorted(movers[len(real) :], key=lambda row: -abs(row["delta"]))
    listed = real + noise[:_NOISE_SHOWN]
    show_table(
        ["Agent", "Rubric", "Before", "Now", "Change", "Scores", "Move"],
        (
            [
                row["agent"],
                row["rubric"],
                f"{row['previous_mean']:.2f}",
                f"{row['mean']:.2f}",
                signed(row["delta"]),
                f"{row['previous_n']:,} → {row['n']:,}",
                ("dropped" if row["delta"] < 0 else "improved") if row["is_significant"] else "within noise",
            ]
            for row in listed
        ),
    )
    if unlisted := len(movers) - len(listed):
        show(f"… and {unlisted:,} more within noise.")
    for row in listed:
        if row["note"]:
            show(f"{row['agent']}, {row['rubric']}: {row['note']}")
    if real:
        days, first = view.window, real[0]
        mover = lake.slice(days.length, days.last_day, days.tz, first["agent"], first["rubric"], view.judge)
        show(f"To see why: {command_for(lake, mover, 'explain')}")


def _show_judges(evaluators: "pl.DataFrame") -> None:
    if evaluators.is_empty():
        return
    show()
    show_table(
        ["Judge", "Rubric", "Mean (likely range)", "Scores", "Failed", "N/A", "First verdict (UTC)"],
        (
            [row["judge"], row["rubric"], *_mean_cells(row), _first_verdict(row)]
            for row in evaluators.to_dicts()
        ),
    )


def _mean_cells(row: dict[str, Any]) -> list[str]:
    counts = (f"{row[name]:,}" for name in ("n", "failed", "not_applicable"))
    return [mean_and_range(row["mean"], row["low"], row["high"]), *counts]


def _first_verdict(row: dict[str, Any]) -> str:
    if row["first_graded_at"] is None:
        return "none yet"
    return f"{row['first_graded_at']:%Y-%m-%d}{' (new)' if row['is_new'] else ''}"
