"""The Eval page's way from a run to a test."""

import streamlit as st

from verdictlake.pages.kit import errors, ui
from verdictlake.pages.kit.visit import Visit

_FIRST_SET = "from-production"


def offer_test_set(visit: Visit, run_id: str) -> None:
    if not visit.viewer.is_admin:
        return
    names = visit.remembered("saved test sets", lambda: list(visit.lake.campaign_catalog().saved_sets))
    with st.container(horizontal=True):
        name = st.selectbox(
            "Test set", names or [_FIRST_SET], accept_new_options=True, label_visibility="collapsed"
        )
        is_added = st.button("Add to test set", help="Its tool results become the test's fixtures.")
    if is_added:
        with errors.shown_as_sentences():
            visit.require_admin()
            is_new = visit.lake.add_to_test_set(name or _FIRST_SET, run_id)
            ui.notice(f'{"Added to" if is_new else "Already in"} the test set "{name}".', "success")
