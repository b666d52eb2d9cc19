"""Where quality stands, and what moved."""

from itertools import groupby
from typing import Any

import polars as pl
import streamlit as st

from verdictlake.display import html
from verdictlake.pages.kit import trends, ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import ALL_TIME, Visit
from verdictlake.wording import counted

_NOISE_SHOWN = 3
_NOISE_LISTED = 15
_AGENTS_SHOWN = 12


def show(visit: Visit) -> None:
    if not trends.has_scores(visit):
        return
    _say_what_is_missing(visit)
    _show_tiles(visit)
    with st.container(border=True, gap="xsmall"):
        trends.show_daily(visit)
    if (movers := visit.view.movers()).is_empty():
        ui.text("Drops and improvements show once an agent has scores in the window before too.", muted=True)
    else:
        dropped, improved = st.columns(2, border=True)
        with dropped:
            _show_movers(visit, "Dropped", movers.filter(pl.col("delta") < 0), "worst")
        with improved:
            rises = movers.filter(pl.col("delta") > 0).sort("is_significant", "delta", descending=True)
            _show_movers(visit, "Improved", rises, "best")
    with st.container(border=True, gap="xsmall"):
        _show_agents(visit)
    with st.container(border=True, gap="xsmall"):
        _show_judges(visit)


def _say_what_is_missing(visit: Visit) -> None:
    """A first look at exports of many ages, with a few scores of their own, must not pass for the whole."""
    view = visit.view
    if view.agent or view.rubric or view.judge:
        return
    known = len(visit.names.agents)
    unseen = known - view.tiles()["agents"].item()
    if unseen <= known / 2:
        return
    actions = [("Judges and rules", visit.link("evaluators"))]
    if visit.param("window") != ALL_TIME:
        actions.insert(0, ("Show all time", ui.same_page(window=ALL_TIME)))
    message = f"{unseen:,} of the lake's {known:,} agents have no verdict in this window."
    ui.notice(message, "info", *actions)


def _show_tiles(visit: Visit) -> None:
    tiles = visit.view.tiles().row(0, named=True)
    counts = html.join(
        f"{counted(tiles['verdicts'], 'score')},",
        f"{tiles['failed']:,} failed,",
        f"{tiles['not_applicable']:,} not applicable",
    )
    ui.tiles(
        ui.Tile("Evals", tiles["evals"], counts, visit.link("runs")),
        ui.Tile("Agents", tiles["agents"], f"of {len(visit.names.agents):,} have a verdict here", "#agents"),
        ui.Tile("Active judges", tiles["judges"], "that graded in this window", "#judges"),
        trends.weakest_tile(visit),
    )


def _show_movers(visit: Visit, title: str, movers: pl.DataFrame, sort: str) -> None:
    ui.heading(title, f"against the {counted(visit.view.window.days, 'day')} before")
    real, noise = (movers.filter(is_significant=is_real).to_dicts() for is_real in (True, False))
    ui.show(
        html.render(
            "movers", real=real, noise=noise, shown=_NOISE_SHOWN, listed=_NOISE_LISTED, sort=sort, visit=visit
        )
    )


def _show_agents(visit: Visit) -> None:
    caption = "The clearest weakness comes first: a low mean of few scores may be chance."
    ui.heading("Agents", caption, anchor="agents")
    means = visit.cached("agents", visit.view.agents).drop_nulls("mean")
    by_agent = means.sort("mean", "rubric").partition_by("agent")
    ranked = sorted(
        (rows.to_dicts() for rows in by_agent),
        key=lambda rows: (min(row["high"] for row in rows), rows[0]["agent"]),
    )
    shown = ranked if visit.param("agents") == "all" else ranked[:_AGENTS_SHOWN]
    ui.table(
        ["Agent", "Weakest rubric", "95% interval", "Scores", "Other rubrics"],
        (_agent_row(visit, *rubrics) for rubrics in shown),
    )
    if len(shown) < len(ranked):
        ui.links((f"Show all {len(ranked):,}", ui.same_page(agents="all")))


def _agent_row(visit: Visit, weakest: dict[str, Any], *others: dict[str, Any]) -> list[object]:
    agent = weakest["agent"]
    first, *rest = (
        html.link(
            html.score(row["mean"], row["rubric"]), visit.link("runs", agent=agent, rubric=row["rubric"])
        )
        for row in (weakest, *others)
    )
    name = html.link(agent, visit.link("agent", agent=agent))
    return [name, first, trends.interval(weakest), weakest["n"], html.quiet(html.join(*rest))]


def _show_judges(visit: Visit) -> None:
    compare = html.link("Which of them do people agree with?", visit.link("judge", judge=None))
    ui.heading("Judges", compare, anchor="judges")
    by_judge = groupby(visit.view.evaluators().to_dicts(), lambda row: row["judge"])
    ui.table(
        ["Judge", "Mean", "95% interval", "Scores", "Failed", "N/A", "First verdict", ""],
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
        trends.interval(row),
        row["n"],
        html.link(f"{row['failed']:,}", failed) if row["failed"] else 0,
        row["not_applicable"],
        html.day(first, visit.filters.tz) if first and is_first else "",
        html.link("Do people agree?", visit.link("judge", judge=judge, tab="agreement")) if is_first else "",
    ]


PAGE = Page(
    "Overview", "overview", show, ":material/monitoring:", 10, filters=("agent", "rubric", "judge", "window")
)
