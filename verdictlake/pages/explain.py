"""Why an agent's score on a rubric moved."""

from typing import TYPE_CHECKING

import streamlit as st

from verdictlake.display import html
from verdictlake.pages.kit import ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted, signed

if TYPE_CHECKING:
    from verdictlake.api.explanation import Explanation

_CRITERIA_SHOWN = 8


def show(visit: Visit) -> None:
    from verdictlake.charts import move_chart

    view = visit.view
    if not (view.agent and view.rubric):
        advice = "Choose an agent and a rubric, or start from a mover."
        ui.empty("Which move?", advice, ("Overview", visit.link("overview")))
        return
    visit.names.check(agent=view.agent, rubric=view.rubric, judge=view.judge)
    found = visit.cached("explanation", view.explain)
    ui.notice(
        found.summary, "info" if not found.is_significant else "success" if found.delta > 0 else "warning"
    )
    for note in found.notes:
        ui.text(note, muted=True)
    if len(found.causes):
        with st.container(border=True):
            _show_causes(visit, found)
    with st.container(border=True, gap="xsmall"):
        marked = " The line marks the day that the move began." if found.is_significant else ""
        ui.heading("Daily score", f"This window and the one before it.{marked}")
        ui.chart(move_chart(view, found))
    if found.is_significant and len(found.criteria):
        with st.container(border=True):
            _show_criteria(found)
    with st.container(border=True):
        _show_examples(visit, found)


def _show_causes(visit: Visit, found: "Explanation") -> None:
    caption = "The likeliest first. The others may be the same runs under another name."
    ui.heading("Where it sits", caption if len(found.causes) > 1 else None)
    rows = []
    for cause in found.causes.to_dicts():
        field = "tools" if cause["field"] == "tool" else cause["field"]
        runs = visit.link(
            "runs", where=f"{field}={cause['value']}", sort="best" if found.delta > 0 else "worst"
        )
        trait = html.link(html.clipped(f"{cause['field']} = {cause['value']}"), runs)
        rows.append([trait, html.badge(cause["kind"]), cause["description"], signed(cause["explained"])])
    ui.table(["Runs", "How", "What happened", f"Part of {signed(found.delta)}"], rows)


def _show_criteria(found: "Explanation") -> None:
    ui.heading(
        f"Criteria that {'gained' if found.delta > 0 else 'lost'} the points", "as a share of their maximum"
    )
    ui.table(
        ["Criterion", "Judge", "Before", "Since", f"Part of {signed(found.delta)}"],
        (
            [
                row["criterion"],
                row["judge"],
                html.score(row["previous_mean"]),
                html.score(row["mean"]),
                signed(row["explained"]),
            ]
            for row in found.criteria.head(_CRITERIA_SHOWN).to_dicts()
        ),
    )
    if (unlisted := len(found.criteria) - _CRITERIA_SHOWN) > 0:
        ui.text(f"… and {counted(unlisted, 'other')}.", muted=True)


def _show_examples(visit: Visit, found: "Explanation") -> None:
    ui.heading("Runs to read")
    ui.table(
        ["Request", "Started", "Score", "The judge's reasons"],
        (
            [
                html.link(html.clipped(row["input"] or row["run_id"]), visit.run_link(row["run_id"])),
                html.day(row["started_at"], visit.filters.tz),
                html.score(row["score"]),
                row["reasoning"],
            ]
            for row in found.examples.to_dicts()
        ),
    )


PAGE = Page("Explain a move", "explain", show, filters=("window", "agent", "rubric", "judge"))
