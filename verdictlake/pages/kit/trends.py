"""The parts that pages of figures share."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import streamlit as st
from markupsafe import Markup

from verdictlake.api.slice import Slice
from verdictlake.display import html
from verdictlake.pages.kit import grading, ui
from verdictlake.pages.kit.visit import ALL_TIME, Visit
from verdictlake.wording import counted

if TYPE_CHECKING:
    from verdictlake.charts import Chart

_CLICK = "Click a point for its runs."


def show_rubrics(visit: Visit) -> None:
    """Draw a tile for each rubric, the weakest first."""
    ui.tiles(
        *(
            ui.Tile(
                row["rubric"], html.score(row["mean"]), _basis(row), visit.link("runs", rubric=row["rubric"])
            )
            for row in visit.view.rubrics().to_dicts()
        )
    )


def weakest_tile(visit: Visit) -> ui.Tile:
    if (name := visit.view.tiles()["weakest_rubric"].item()) is None:
        return ui.Tile("Weakest rubric", None)
    row = visit.view.rubrics().filter(rubric=name).row(0, named=True)
    href = visit.link("runs", rubric=name, sort="worst")
    return ui.Tile("Weakest rubric", html.score(row["mean"], name), _basis(row), href)


def _basis(mean: dict[str, Any]) -> Markup:
    """Say how far a mean can be trusted: its interval, and how many runs it does and does not cover."""
    counts = [
        counted(mean["n"], "score"),
        mean["failed"] and f"{mean['failed']:,} failed",
        mean["not_applicable"] and f"{mean['not_applicable']:,} N/A",
    ]
    return html.stack(
        mean["n"] and html.join("95% interval", interval(mean)), ", ".join(filter(None, counts))
    )


def show_daily(visit: Visit, view: Slice | None = None, height: int = 340) -> None:
    """Draw the daily chart of the page's slice, or of another. Each point leads to its runs."""
    from verdictlake.charts.daily import POINT, daily_scores, one_day_scores

    draw: Callable[[Slice], Chart] = partial(daily_scores, height=height)
    if view is None:
        view, days = visit.view, visit.view.daily()["day"]
        if len(days) > 1 and days.n_unique() == 1:
            draw = one_day_scores
            ui.heading("Scores", f"All are from {days[0]}, so there is no trend yet. {_CLICK}")
        else:
            ui.heading("Daily score", f"The mean in its 95% band, over the number of scores. {_CLICK}")
    drawing = visit.cached("daily", lambda: draw(view), repr(view), height)
    event = st.altair_chart(
        drawing, width="stretch", on_select="rerun", selection_mode=POINT, alt="Daily mean score per rubric"
    )
    for point in event["selection"][POINT]:
        visit.go("runs", agent=view.agent, judge=view.judge, rubric=point["rubric"], day=point["date"])


def has_scores(visit: Visit) -> bool:
    """Say whether the window has a score. If it has none, say why and what to do."""
    tiles = visit.view.tiles().row(0, named=True)
    if tiles["verdicts"]:
        return True
    if not show_offer(visit):
        if tiles["failed"]:
            advice = "Every grading in it failed. The runs say why."
            ui.empty(
                "No scores in this window", advice, ("See what failed", visit.link("runs", show="failed"))
            )
        else:
            show_next_step(visit)
    return False


def show_offer(visit: Visit) -> bool:
    """If all runs lie outside the window, say so and offer the window that holds them."""
    if offer := visit.cached("offer", visit.view.offer):
        href = ui.same_page(window=offer.window.length, end=offer.window.last_day, day=None, page=None)
        label = f"Show {offer.window.first_day} to {offer.window.last_day}"
        ui.empty("No runs in this window", offer.message, (label, href))
    return offer is not None


def show_next_step(visit: Visit) -> None:
    runs = ("See the runs", visit.link("runs", show="all"))
    if not visit.names.agents:
        ui.empty("No runs yet", "Start with your agent's logs.", ("Upload logs", visit.link("import")))
    elif not (visit.names.judges or visit.config.judges):
        grading.offer_first_judges(visit)
    else:
        advice = "Widen the window, clear the filters, or grade what is due."
        everything = visit.link("overview", window=ALL_TIME, end=None, agent=None, rubric=None, judge=None)
        wider = ("Show all time, unfiltered", everything)
        ui.empty("No scores here", advice, wider, ("Grade what is due", visit.link("evaluators")), runs)


def interval(mean: dict[str, Any]) -> Markup:
    span = "–" if mean["low"] is None else f"{mean['low']:.2f} to {mean['high']:.2f}"
    return Markup('<span class="vl-muted vl-nowrap">{}</span>').format(span)
