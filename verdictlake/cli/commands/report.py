"""The Overview, in the terminal."""

from typing import TYPE_CHECKING, Any

import typer

from verdictlake.cli import options
from verdictlake.cli.output import say, show, show_json, show_table
from verdictlake.cli.slices import AgentFilter, JudgeFilter, RubricFilter, command_for, why_empty
from verdictlake.wording import counted, mean_and_range, signed

if TYPE_CHECKING:
    import polars as pl

    from verdictlake.api.slice import Slice
    from verdictlake.lake import Lake

app = typer.Typer()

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
        advice = (
            "No sampled run in this window has been graded. Run `verdictlake grade`, or widen the window."
        )
        say(why_empty(opened, view, "report", advice))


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
        mover = {name: real[0][name] for name in ("agent", "rubric")}
        show(f"To see why: {command_for(lake, view, 'explain', **mover)}")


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
