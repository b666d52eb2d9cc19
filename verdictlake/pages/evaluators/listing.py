"""Every rule and judge, and the grading that they make due."""

from typing import TYPE_CHECKING, Any

import streamlit as st

from verdictlake.display import html
from verdictlake.pages.kit import errors, grading, jobs, ui
from verdictlake.pages.kit.visit import Visit

if TYPE_CHECKING:
    from pipelines.grading.config import Judge, Rule

_BACKFILLS = "backfills"


def show(visit: Visit) -> None:
    config = visit.config
    if visit.viewer.is_admin:
        _show_actions(visit, bool(config.rules))
    grading.watch(grading.DUE, ("See the scores", visit.link("overview")), ("Worst runs", visit.link("runs")))
    if not config.judges:
        grading.offer_first_judges(visit)
        return
    with st.container(border=True, gap="xsmall"):
        ui.heading("Rules", "which runs get graded, and by whom")
        for rule in config.rules:
            _show_rule(visit, rule)
        if not config.rules:
            ui.text("There is none, so nothing gets graded. Add one with New rule.", muted=True)
    with st.container(border=True, gap="xsmall"):
        ui.heading("Judges", "what is measured")
        ui.table(
            ["Judge", "Kind", "Measures", "Alert", ""], (_judge_row(visit, judge) for judge in config.judges)
        )


def _show_actions(visit: Visit, has_rules: bool) -> None:
    is_idle = has_rules and not jobs.is_running(grading.DUE)
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.links(("New judge", visit.link("edit-judge")), ("New rule", visit.link("edit-rule")))
        key = f"backfill:{st.session_state.get(_BACKFILLS, 0)}"  # A new key closes it once a job starts.
        with st.popover("Grade earlier runs", disabled=not is_idle, key=key), errors.shown_as_sentences():
            _offer_backfill(visit)
        if st.button("Grade what is due", type="primary", disabled=not is_idle):
            grading.start(visit, grading.DUE)
            st.rerun()


def _offer_backfill(visit: Visit) -> None:
    ui.text("Grades the rules' sample of runs that arrived before the rules did.", muted=True)
    since = st.date_input("Runs started since (empty for all)", None, format="YYYY-MM-DD")
    options: dict[str, Any] = {
        "since": str(since or "all"),
        "judge": st.selectbox(
            "Judge", [judge.name for judge in visit.config.judges], None, placeholder="Every judge"
        ),
        "regrade": st.checkbox("Also those with a verdict already"),
        "max_cost": st.number_input(
            "Spend at most, in USD", 0.0, value=None, step=1.0, placeholder="The daily budget"
        ),
    }
    with st.container(horizontal=True):
        is_estimating = st.button("Estimate")
        if st.button("Grade them", type="primary"):
            grading.start(visit, grading.DUE, **options)
            st.session_state[_BACKFILLS] = st.session_state.get(_BACKFILLS, 0) + 1
            st.rerun()
    if is_estimating:
        with st.spinner("Working it out"):
            estimates = visit.lake.grade(dry_run=True, **options).estimate or []
        ui.table(
            ["Judge", "Gradings", "Cost"],
            ([each.judge, each.gradings, html.money(each.cost_usd)] for each in estimates),
        )


def _show_rule(visit: Visit, rule: "Rule") -> None:
    with st.container(horizontal=True, vertical_alignment="center", key=f"rule-{rule.name.encode().hex()}"):
        ui.show(html.render("rule", rule=rule, visit=visit))
        if visit.viewer.is_admin:
            if st.button("Resume" if rule.paused else "Pause", f"pause:{rule.name}:{rule.paused}"):
                visit.require_admin()
                (visit.lake.resume if rule.paused else visit.lake.pause)(rule.name)
                st.rerun()
            if st.button("Edit", f"edit:{rule.name}"):
                visit.go("edit-rule", name=rule.name)


def _judge_row(visit: Visit, judge: "Judge") -> list[object]:
    rubrics = ", ".join(f"{rubric.name} ({len(rubric.criteria)})" for rubric in judge.rubrics)
    is_used = any(judge.name in rule.judges for rule in visit.config.rules)
    return [
        html.join(
            html.link(judge.name, visit.link("judge", judge=judge.name)),
            not is_used and html.badge("in no rule", "warn"),
        ),
        judge.model or ("Python" if judge.python else "built-in, free"),
        judge.grader.measures if judge.grader else rubrics or judge.python,
        f"below {judge.alert.below:.2f} over {judge.alert.window}" if judge.alert else None,
        html.link("Edit", visit.link("edit-judge", name=judge.name)) if visit.viewer.is_admin else "",
    ]
