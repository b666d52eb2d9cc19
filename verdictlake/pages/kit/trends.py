"""The parts that pages of figures share."""

from typing import Any

import streamlit as st
from markupsafe import Markup

from verdictlake.api.slice import Slice
from verdictlake.display import html
from verdictlake.pages.kit import grading, ui
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted


def show_rubrics(visit: Visit) -> None:
    """Draw a tile for each rubric, the weakest first."""
    ui.tiles(
        *(
            ui.Tile(
                row["rubric"],
                html.score(row["mean"]),
                html.join(
                    interval(row),
                    "·",
                    counted(row["n"], "score"),
                    row["failed"] and f"· {row['failed']:,} failed",
                    row["not_applicable"] and f"· {row['not_applicable']:,} N/A",
                ),
                visit.link("runs", rubric=row["rubric"]),
            )
            for row in visit.view.rubrics().to_dicts()
        )
    )


def show_daily(visit: Visit, view: Slice | None = None, height: int = 340) -> None:
    """Draw the daily chart of the page's slice, or of another. Each point leads to its runs."""
    from verdictlake.charts.daily import POINT, daily_scores

    if view is None:
        view = visit.view
        ui.heading(
            "Daily score", "The mean in its 95% band, over the number of scores. Click a point for its runs."
        )
    drawing = visit.cached("daily", lambda: daily_scores(view, height), repr(view), height)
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
        wider = (
            "Show 90 days, unfiltered",
            visit.link("overview", window="90d", agent=None, rubric=None, judge=None),
        )
        ui.empty("No scores here", advice, wider, ("Grade what is due", visit.link("evaluators")), runs)


def interval(mean: dict[str, Any]) -> Markup:
    return html.muted("–" if mean["low"] is None else f"{mean['low']:.2f} to {mean['high']:.2f}")
