"""The form in which a person grades a run."""

from typing import TYPE_CHECKING

import streamlit as st

from verdictlake.pages.kit import ui
from verdictlake.pages.kit.visit import Visit

if TYPE_CHECKING:
    from verdictlake.api.eval import Eval


def ask_for_stars(visit: Visit, found: "Eval", *, is_random: bool = False) -> bool:
    """Draw the form, and say whether a grade was stored just now."""
    run_id = found.run.run_id
    rubrics = sorted({verdict["rubric"] for review in found.reviews for verdict in review.verdicts} - {None})
    with st.form(f"stars:{run_id}", border=False):
        chosen = st.feedback("stars", key=f"stars-{run_id}")
        # Whoever narrowed the page to one rubric is most likely judging that one.
        index = rubrics.index(visit.filters.rubric) if visit.filters.rubric in rubrics else None
        rubric = st.selectbox(
            "Rubric",
            rubrics,
            index,
            key=f"rubric-{run_id}:{visit.filters.rubric}",  # A new verdict must not clear the choice.
            placeholder="The run as a whole",
            label_visibility="collapsed",
        )
        note = st.text_area(
            "Note", placeholder="A note, if you like", height=80, label_visibility="collapsed"
        )
        if not st.form_submit_button("Save grade", type="primary" if is_random else "secondary"):
            return False
    if chosen is None:
        ui.notice("Choose 1 to 5 stars first.", "warning")
        return False
    visit.lake.add_grade(run_id, visit.viewer.name, chosen + 1, rubric, note.strip() or None, is_random)
    return True
