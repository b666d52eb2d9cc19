"""Where quality stands, and what moved."""

from itertools import groupby
from typing import Any

import polars as pl
import streamlit as st

from verdictlake.display import html
from verdictlake.pages.kit import trends, ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted

_NOISE_SHOWN = 3


def show(visit: Visit) -> None:
    if not trends.has_scores(visit):
        return
    _show_tiles(visit)
    with st.container(border=True, gap="xsmall"):
        trends.show_daily(visit)
    movers = visit.view.movers()
    dropped, improved = st.columns(2, border=True)
    with dropped:
        _show_movers(visit, "Dropped", movers.filter(pl.col("delta") < 0), "worst")
    with improved:
        rises = movers.filter(pl.col("delta") > 0).sort("is_significant", "delta", descending=True)
        _show_movers(visit, "Improved", rises, "best")
    agents, judges = st.columns([2, 3], border=True)
    with agents:
        _show_agents(visit)
    with judges:
        _show_judges(visit)


def _show_tiles(visit: Visit) -> None:
    tiles = visit.view.tiles().row(0, named=True)
    counts = html.join(
        f"{counted(tiles['verdicts'], 'score')},",
        f"{tiles['failed']:,} failed,",
        f"{tiles['not_applicable']:,} not applicable",
    )
    ui.tiles(
        ui.Tile("Evals", tiles["evals"], counts, visit.link("runs")),
        ui.Tile("Agents", tiles["agents"], "with a verdict in this window", "#agents"),
        ui.Tile("Active judges", tiles["judges"], "that graded in this window", "#judges"),
        ui.Tile(
            "Weakest rubric",
            html.score(tiles["weakest_mean"], tiles["weakest_rubric"]),
            f"95% interval {tiles['weakest_low']:.2f} to {tiles['weakest_high']:.2f}",
            visit.link("runs", rubric=tiles["weakest_rubric"], sort="worst"),
        ),
    )


def _show_movers(visit: Visit, title: str, movers: pl.DataFrame, sort: str) -> None:
    ui.heading(title, f"against the {counted(visit.view.window.days, 'day')} before")
    real, noise = (movers.filter(is_significant=is_real).to_dicts() for is_real in (True, False))
    ui.show(html.render("movers", real=real, noise=noise, shown=_NOISE_SHOWN, sort=sort, visit=visit))


def _show_agents(visit: Visit) -> None:
    ui.heading("Agents", "each with its weakest rubric", anchor="agents")
    means = visit.cached("agents", visit.view.agents)
    weakest = means.sort("mean", "agent", "rubric", nulls_last=True).unique(
        "agent", keep="first", maintain_order=True
    )
    ui.table(
        ["Agent", "Weakest rubric", "Scores"],
        (
            [
                html.link(row["agent"], visit.link("agent", agent=row["agent"])),
                html.link(
                    html.score(row["mean"], row["rubric"]),
                    visit.link("runs", agent=row["agent"], rubric=row["rubric"], sort="worst"),
                ),
                row["n"],
            ]
            for row in weakest.to_dicts()
        ),
    )


def _show_judges(visit: Visit) -> None:
    ui.heading("Judges", anchor="judges")
    by_judge = groupby(visit.view.evaluators().to_dicts(), lambda row: row["judge"])
    ui.table(
        ["Judge", "Mean", "Scores", "Failed", "N/A", "First verdict"],
        (_judge_row(visit, row, place == 0) for _, rows in by_judge for place, row in enumerate(rows)),
    )


def _judge_row(visit: Visit, row: dict[str, Any], is_first: bool) -> list[object]:
    judge, rubric, first = row["judge"], row["rubric"], row["first_graded_at"]
    name = html.join(html.link(judge, visit.link("judge", judge=judge)), row["is_new"] and html.badge("new"))
    failed = visit.link("runs", judge=judge, rubric=rubric, show="failed")
    return [
        name if is_first else "",
        html.link(
            html.score(row["mean"], rubric), visit.link("runs", judge=judge, rubric=rubric, sort="worst")
        ),
        row["n"],
        html.link(f"{row['failed']:,}", failed) if row["failed"] else 0,
        row["not_applicable"],
        html.day(first, visit.filters.tz) if first and is_first else "",
    ]


PAGE = Page(
    "Overview", "overview", show, ":material/monitoring:", 10, filters=("agent", "rubric", "judge", "window")
)
