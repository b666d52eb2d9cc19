"""Runs drawn at random for a person to grade, with the judges' scores hidden until they have."""

from typing import NoReturn

import streamlit as st
from markupsafe import Markup

from verdictlake.display import evals, html
from verdictlake.pages.kit import errors, grades, trends, ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import Filters, Visit
from warehouse.errors import NotFoundError

_READING = "reading"


def show(visit: Visit) -> None:
    skipped: set[str] = st.session_state.setdefault("skipped", set())
    if graded := st.session_state.get("reviewed"):
        _show_last_grade(visit, graded)
    agreement = ("See how the judges agree", visit.link("judge", tab="agreement"))
    if (run_id := _run_to_read(visit, skipped)) is None:
        if not visit.names.agents:
            trends.show_next_step(visit)
        elif not trends.show_offer(visit):
            advice = "You have been through these runs. Widen the window, or clear the filters."
            ui.empty("Nothing left to review", advice, agreement)
        return
    try:
        found = visit.lake.eval(run_id)
    except NotFoundError:  # It was deleted while it was being read.
        skipped.add(run_id)
        _move_on()
    if any(grade["reviewer"] == visit.viewer.name for grade in found.human_grades):
        _move_on()
    run = found.run
    main, side = st.columns([5, 2], gap="medium")
    with main:
        started = run.started_at and html.moment(run.started_at, visit.filters.tz)
        ui.heading(run.agent, html.join(started, html.status(run.status)))
        ui.show(evals.conversation(run, first_step=ui.step_pager(len(run.steps))))
    with side, st.container(border=True, gap="xsmall", key="sticky"):
        _ask(visit)
        if grades.ask_for_stars(visit, found, is_random=True):
            st.session_state["reviewed"] = run_id
            _move_on()
        if st.button("Skip this run", f"skip:{run_id}", type="tertiary"):
            skipped.add(run_id)
            _move_on()
        ui.show(html.link(*agreement))


def _run_to_read(visit: Visit, skipped: set[str]) -> str | None:
    """Stay with a run until it is graded: one that arrives meanwhile may come first in the queue."""
    reading: dict[Filters, str] = st.session_state.setdefault(_READING, {})
    if (run_id := reading.get(visit.filters)) is None:
        queue = visit.lake.review_queue(visit.view, visit.viewer.name, len(skipped) + 1)
        if run_id := next((each for each in queue if each not in skipped), None):
            reading[visit.filters] = run_id
    return run_id


def _move_on() -> NoReturn:
    del st.session_state[_READING]
    st.query_params.pop("page", None)
    ui.scroll_to_top()
    st.rerun()


def _ask(visit: Visit) -> None:
    rubric = visit.filters.rubric
    ui.heading(f"How good is its {rubric}?" if rubric else "How good is this run?")
    judges = [each for each in visit.config.judges if visit.filters.judge in (None, each.name)]
    meanings = [each.grader.measures for each in judges if each.grader and each.grader.name == rubric] + [
        criterion.description
        for judge in judges
        for each in judge.rubrics
        if each.name == rubric
        for criterion in each.criteria
    ]
    if meanings:
        ui.text("\n".join(dict.fromkeys(meanings)))
    ui.text("It was drawn at random. You will see what the judges said once you have graded it.", muted=True)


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
