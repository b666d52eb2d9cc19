"""The wizard's step in which tests are loaded, typed and ticked."""

from typing import TYPE_CHECKING

import streamlit as st

from verdictlake.display import html
from verdictlake.pages.campaigns.draft import Draft
from verdictlake.pages.kit import errors, ui
from verdictlake.wording import counted

if TYPE_CHECKING:
    from pipelines.campaigns.catalog import Catalog

_MOST_SHOWN = 100


def choose_tests(draft: Draft, catalog: "Catalog") -> str | None:
    left, right = st.columns([2, 3], gap="medium")
    with left:
        with st.container(border=True, gap="xsmall"):
            _choose_sets(draft, catalog)
        with st.form("typed test", clear_on_submit=True):
            _take_typed_test(draft)
    with right:
        _tick_tests(draft, catalog)
    return None if draft.ticked_sets(catalog) else "Choose a test set, or type a test."


def _choose_sets(draft: Draft, catalog: "Catalog") -> None:
    ui.heading("Test sets")
    chosen = []
    for name, offered in catalog.sets.items():
        size = f" ({counted(len(offered.test_set.tests), 'test')})" if offered.test_set else ""
        label, key, is_off = (
            ui.escape_markdown(name + size),
            f"campaign set {name}",
            bool(offered.unavailable),
        )
        if st.checkbox(label, name in draft.test_sets, key=key, disabled=is_off) and not is_off:
            chosen.append(name)
        if is_off:
            ui.text(html.join(html.badge("unavailable", "warn"), offered.unavailable), muted=True)
    draft.test_sets = chosen


def _take_typed_test(draft: Draft) -> None:
    from pipelines.campaigns.test_sets import Test
    from pipelines.settings_file import Document

    ui.heading("Type a test")
    prompt = st.text_area("Prompt", height=70)
    answer = st.text_input("Expected answer").strip()
    strings = [each.strip() for each in st.text_input("Required strings", placeholder="one; two").split(";")]
    if st.form_submit_button("Add the test"):
        expected = {"answer": answer or None, "strings": list(filter(None, strings)) or None}
        fields = {"prompt": prompt.strip() or None, "expected": expected}
        with errors.shown_as_sentences():
            draft.typed.append(Document(fields, "The test").validated(Test))


def _tick_tests(draft: Draft, catalog: "Catalog") -> None:
    from pipelines.grading.graders.reading.values import brief

    loaded = [test for name in draft.test_sets for test in catalog.sets[name].usable().tests]
    if not loaded and not draft.typed:
        ui.empty("No tests yet", "Choose a test set, or type a test.")
        return
    tags = sorted({tag for test in loaded for tag in test.tags})
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kept = [tag for tag in draft.tags if tag in tags]
        draft.tags = st.multiselect("Tags", tags, kept, placeholder="All tags", key="campaign tags")
        words = st.text_input("Find a test").casefold()
        found = {
            (each.name, test.id): test
            for each in draft.offered_sets(catalog)
            for test in each.tests
            if words in f"{test.id} {test.requests[0]}".casefold()
        }
        st.button("Tick all", on_click=draft.unticked.difference_update, args=(found,))
        st.button("Tick none", on_click=draft.unticked.update, args=(found,))
    with st.container(border=True, height=400, gap="xsmall"):
        for place, test in list(found.items())[:_MOST_SHOWN]:
            st.session_state[key := f"campaign test {place}"] = place not in draft.unticked
            toggle = draft.unticked.symmetric_difference_update
            st.checkbox(
                ui.escape_markdown(brief(" → ".join(test.requests), 110)),
                key=key,
                on_change=toggle,
                args=([place],),
            )
    ticked = counted(sum(len(each.tests) for each in draft.ticked_sets(catalog)), "test")
    more = f" The first {_MOST_SHOWN} are listed: search for others." * (len(found) > _MOST_SHOWN)
    ui.text(f"{ticked} ticked.{more}", muted=True)
