"""One run: why it scored as it did."""

from typing import TYPE_CHECKING

import msgspec
import streamlit as st
from markupsafe import Markup

from verdictlake.display import evals, html
from verdictlake.pages.campaigns.adding import offer_test_set
from verdictlake.pages.kit import errors, grades, grading, jobs, ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import Visit

if TYPE_CHECKING:
    from verdictlake.api.eval import Eval


def show(visit: Visit) -> None:
    if not (run_id := visit.param("run")):
        ui.empty("Which run?", "Choose one from the list.", ("Go to Runs", visit.link("runs")))
        return
    found = visit.lake.eval(run_id)
    _show_headline(visit, found)
    grading.watch(f"grade:{run_id}")
    main, side = st.columns([5, 2], gap="medium")
    with main:
        _show_reviews(visit, found)
        _show_conversation(found)
    with side:
        with st.container(border=True):
            ui.show(evals.facts(found.run, visit.filters.tz, visit.link))
        with st.container(border=True, gap="xsmall"), errors.shown_as_sentences():
            _show_human_grades(visit, found)
        with errors.shown_as_sentences():
            _offer_grading(visit, found)
        with errors.shown_as_sentences():
            offer_test_set(visit, run_id)
        st.download_button(
            "Download the run",
            lambda: msgspec.json.encode(found.run),
            "run.json",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )


def _show_headline(visit: Visit, found: "Eval") -> None:
    steps = []
    trail = st.session_state.get("trail")
    if trail and found.run.run_id in trail.run_ids:
        place = trail.run_ids.index(found.run.run_id)
        steps = [
            ("Back to the list", trail.href),
            *(("← Previous", visit.run_link(each)) for each in trail.run_ids[:place][-1:]),
            *(("Next →", visit.run_link(each)) for each in trail.run_ids[place + 1 :][:1]),
        ]
    frame = Markup('<div class="vl-row"><div class="vl-headline">{}</div><div class="vl-push">{}</div></div>')
    ui.show(frame.format(evals.headline(found), ui.buttons(steps)))


def _show_reviews(visit: Visit, found: "Eval") -> None:
    if found.reviews:
        in_campaign = bool(found.run.campaign_id)
        ui.show(evals.reviews(found.reviews, visit.filters.tz, visit.link, in_campaign=in_campaign))
    elif not found.run.campaign_id:
        reasons = [
            f"{row['rule']}: {row['reason']}"
            for row in visit.lake.why(found.run.run_id).to_dicts()
            if row["rule"]
        ]
        message = "\n".join(["No judge has graded this run.", *dict.fromkeys(reasons)])
        ui.notice(message, "info", ("Judges and rules", visit.link("evaluators")))
    if found.comparisons:
        ui.heading("Beside production")
        ui.table(
            ["Judge", "This run", "Production", "Result"],
            (
                [
                    row["judge"],
                    html.score(row["candidate_score"], row["rubric"]),
                    html.link(
                        html.score(row["production_score"], row["rubric"]),
                        visit.run_link(row["paired_run_id"]),
                    ),
                    "tie: the two orders disagreed" if row["is_flipped"] else row["preference"],
                ]
                for row in found.comparisons
            ),
        )


def _show_conversation(found: "Eval") -> None:
    steps = found.run.steps
    failed = [number for number, step in enumerate(steps[: evals.STEPS_AT_ONCE], 1) if step.error]
    jumps = [
        html.link(f"step {number}", f"#vl-step-{number}") for number in failed[:10] if ui.page_number() == 1
    ]
    ending = html.link("Jump to the output", "#vl-output") if len(steps) > 10 else None
    ui.heading("Conversation", html.join(jumps and "Errors in", *jumps, jumps and ending and "·", ending))
    first = ui.step_pager(len(steps))
    ui.show(evals.conversation(found.run, found.reviews, first))


def _show_human_grades(visit: Visit, found: "Eval") -> None:
    ui.heading("Human grades")
    if found.human_grades:
        ui.show(evals.human_grades(found.human_grades, visit.filters.tz))
    if grades.ask_for_stars(visit, found):
        ui.flash("Your grade is saved.")
        st.rerun()


def _offer_grading(visit: Visit, found: "Eval") -> None:
    run, key = found.run, f"grade:{found.run.run_id}"
    rules = visit.config.rules
    judges = sorted({judge for rule in rules if rule.names_agent(run.agent) for judge in rule.judges})
    if not judges or not visit.viewer.is_admin or run.campaign_id:
        return
    with st.container(horizontal=True):
        judge = st.selectbox("Judge", judges, None, placeholder="Every judge", label_visibility="collapsed")
        if st.button("Grade again" if found.reviews else "Grade now", disabled=jobs.is_running(key)):
            grading.start(visit, key, run=run.run_id, judge=judge)
            st.rerun()


PAGE = Page("Eval", "eval", show, subject="run")
