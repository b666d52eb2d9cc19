"""Runs drawn at random for a person to grade, with the judges' scores hidden until they have."""

import streamlit as st
from markupsafe import Markup

from verdictlake.display import evals, html
from verdictlake.pages.kit import errors, grades, trends, ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import Visit


def show(visit: Visit) -> None:
    skipped: set[str] = st.session_state.setdefault("skipped", set())
    if graded := st.session_state.get("reviewed"):
        _show_last_grade(visit, graded)
    queue = visit.lake.review_queue(visit.view, visit.viewer.name, len(skipped) + 1)
    if (run_id := next((each for each in queue if each not in skipped), None)) is None:
        if not visit.names.agents:
            trends.show_next_step(visit)
        elif not trends.show_offer(visit):
            ui.empty(
                "Nothing left to review",
                "You have been through these runs. Widen the window, or clear the filters.",
            )
        return
    run = visit.lake.run(run_id)
    main, side = st.columns([5, 2], gap="medium")
    with main:
        started = run.started_at and html.moment(run.started_at, visit.filters.tz)
        ui.heading(run.agent, html.join(started, html.status(run.status)))
        ui.show(evals.conversation(run, first_step=ui.step_pager(len(run.steps))))
    with side, st.container(border=True, gap="xsmall", key="sticky"):
        ui.heading("How good is this run?")
        ui.text(
            "It was drawn at random. You will see what the judges said once you have graded it.", muted=True
        )
        if grades.ask_for_stars(visit, run_id, visit.names.rubrics, is_random=True):
            st.session_state["reviewed"] = run_id
            st.rerun()
        st.button("Skip this run", on_click=skipped.add, args=(run_id,), type="tertiary")


def _show_last_grade(visit: Visit, run_id: str) -> None:
    with errors.shown_as_sentences():
        del st.session_state["reviewed"]
        found = visit.lake.eval(run_id)
        own = next(grade for grade in found.human_grades if grade["reviewer"] == visit.viewer.name)
        verdicts = [verdict for review in found.reviews for verdict in review.verdicts]
        scores = [html.score(each["score"], each["rubric"]) for each in verdicts if each["score"] is not None]
        said = html.join("The judges gave it", *scores) if scores else "No judge has scored it."
        message = Markup("Saved {} for the last run. {}").format(html.stars(own["stars"]), said)
        ui.notice(message, "success", ("Read their reasons", visit.run_link(run_id)))


PAGE = Page("Review", "review", show, ":material/star:", 40, filters=("agent", "rubric", "judge", "window"))
