"""One agent: its scores, its best and worst runs, its alerts and its spend."""

from collections.abc import Callable

import polars as pl
import streamlit as st

from verdictlake.display import html
from verdictlake.pages.bell import alert_table
from verdictlake.pages.kit import trends, ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import measure

_ALERTS_SHOWN = 10
_CRITERIA_SHOWN = 5


def show(visit: Visit) -> None:
    if not (name := visit.filters.agent):
        ui.empty(
            "Which agent?",
            "Choose one.",
            *((each, visit.link("agent", agent=each)) for each in visit.names.agents),
        )
        return
    agent = visit.lake.agent(name)
    if trends.has_scores(visit):
        trends.show_rubrics(visit)
        with st.container(border=True, gap="xsmall"):
            trends.show_daily(visit)
        _show_weak_criteria(visit)
    if rubric := _choose_rubric(visit, visit.remembered(("rubrics of", name), agent.rubrics)):
        worst, best = st.columns(2, border=True)
        with worst:
            _show_runs(visit, "Worst runs", agent.worst, rubric)
        with best:
            _show_runs(visit, "Best runs", agent.best, rubric)
    with st.container(border=True):
        ui.heading("Alerts")
        alert_table(visit, visit.lake.alerts(name, visit.filters.judge, _ALERTS_SHOWN))
    with st.container(border=True):
        _show_spend(visit)


def _show_weak_criteria(visit: Visit) -> None:
    most_lost = pl.col("n") * (pl.col("mean") - 1)
    weak = visit.view.criteria().filter(pl.col("mean") < 1).sort(most_lost, "criterion").head(_CRITERIA_SHOWN)
    if weak.is_empty():
        return
    with st.container(border=True, gap="xsmall"):
        ui.heading("Where it loses points", "The criterion that is missed most comes first.")
        ui.table(
            ["Criterion", "Rubric", "Mean", "95% interval", "Scores"],
            (
                [
                    html.clipped(row["criterion"]),
                    html.link(
                        measure(row["judge"], row["rubric"]),
                        visit.link("runs", judge=row["judge"], rubric=row["rubric"]),
                    ),
                    html.score(row["mean"]),
                    trends.interval(row),
                    row["n"],
                ]
                for row in weak.to_dicts()
            ),
        )


def _choose_rubric(visit: Visit, rubrics: list[str]) -> str | None:
    if visit.filters.rubric or not rubrics:
        return visit.filters.rubric
    weakest_first = [name for name in visit.view.rubrics()["rubric"] if name in rubrics]
    return ui.url_tabs("of", {name: name for name in [*weakest_first, *rubrics]})


def _show_runs(visit: Visit, title: str, find: Callable[..., pl.DataFrame], rubric: str) -> None:
    agent, judge = visit.filters.agent, visit.filters.judge
    runs = visit.remembered(
        (title, agent, rubric, judge), lambda: visit.lake.with_inputs(find(rubric, judge=judge))
    )
    ui.heading(title, "of all time")
    ui.show(html.render("extremes", runs=runs.to_dicts(), visit=visit))


def _show_spend(visit: Visit) -> None:
    ui.heading("Spend", "on grading, in this window")
    filters = visit.filters
    spend = visit.cached(
        "spend",
        lambda: visit.lake.spend(
            filters.window, filters.end, filters.tz, by=("judge",), agent=filters.agent, judge=filters.judge
        ),
    )
    rows = [
        [
            html.link(row["judge"], visit.link("judge", judge=row["judge"])),
            *(row[name] for name in ("gradings", "calls", "input_tokens", "output_tokens")),
            html.money(row["cost_usd"]) if row["calls"] else "free",
        ]
        for row in spend.drop_nulls("judge").to_dicts()
    ]
    if rows:
        ui.table(["Judge", "Gradings", "Model calls", "Tokens in", "Tokens out", "Cost"], rows)
    else:
        ui.text("Nothing was spent.", muted=True)


PAGE = Page("Agent", "agent", show, filters=("agent", "rubric", "judge", "window"), subject="agent")
