"""One campaign: its progress while it runs, its figures, and each test's answers."""

from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from verdictlake.display import campaign_words as words
from verdictlake.display import html
from verdictlake.pages.kit import errors, ui
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted

if TYPE_CHECKING:
    from verdictlake.api.campaign_report import Report

_PAGE_SIZE = 25
_POLL_SECONDS = 1


def show(visit: Visit) -> None:
    from verdictlake.display import campaigns

    if not (wanted := visit.param("id")):
        ui.empty("Which campaign?", "Choose one from the list.", ("Go to Campaigns", visit.link("campaigns")))
        return
    report = visit.lake.campaign(wanted, visit.param("tag"))
    if test_id := visit.param("test"):
        _show_test(visit, report, test_id)
        return
    if report.is_active:
        st.fragment(_show_progress, run_every=_POLL_SECONDS)(visit, report.campaign_id)
    _show_actions(visit, report)
    if report.is_active and not report.about["answers"]:
        return
    ui.show(campaigns.summary(report, visit.filters.tz))
    ui.heading("Tests", "Worst first, each with its lowest scoring grader")
    number = ui.page_number()
    rows = report.tests(_PAGE_SIZE, (number - 1) * _PAGE_SIZE)
    ui.show(campaigns.tests(rows, lambda test_id: ui.same_page(test=test_id)))
    ui.pager(number, report.test_count > number * _PAGE_SIZE, html.muted(counted(report.test_count, "test")))


def _show_progress(visit: Visit, campaign_id: str) -> None:
    report = visit.lake.campaign(campaign_id)
    if not report.is_active:
        st.rerun()
    about = report.about
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.progress(about["answers"] / about["planned"], ui.escape_markdown(words.activity(about)))
            if visit.viewer.is_admin and st.button("Cancel", disabled=about["is_cancel_asked"]):
                with errors.shown_as_sentences():
                    visit.require_admin()
                    visit.lake.cancel_campaign(campaign_id)
        ui.text("It goes on if you close this tab. Refresh shows the figures so far.", muted=True)


def _show_actions(visit: Visit, report: "Report") -> None:
    name = report.campaign_id
    with st.container(horizontal=True, vertical_alignment="center"):
        if report.tags and report.about["answers"]:
            st.selectbox(
                "Tag",
                report.tags,
                None,
                placeholder="All tags",
                label_visibility="collapsed",
                width=200,
                **ui.in_url("tag", report.tag),
            )
        st.button("Refresh", icon=":material/refresh:")
        can_resume = report.can_resume and visit.viewer.is_admin
        is_resumed = can_resume and st.button("Resume", type="primary")
        if not report.is_active:
            ui.links(("Compare", visit.link("compare-campaigns", id=name)))
            download = partial(st.download_button, on_click="ignore", icon=":material/download:")
            download("JSON", report.to_json, f"{name}.json")
            download("HTML", report.to_html, f"{name}.html")
            download("JUnit", report.to_junit, f"{name}.xml")
    most = report.max_cost if can_resume else None
    if most is not None:
        label = "Resume until it has cost, in all (USD)"
        most = st.number_input(label, 0.0, None, most, format="%g", width=320)
    if is_resumed:
        with errors.shown_as_sentences():
            visit.require_admin()
            visit.lake.start_campaign(resume=name, max_cost=most)
            st.rerun()


def _show_test(visit: Visit, report: "Report", test_id: str) -> None:
    from verdictlake.display import campaigns

    answers = report.answers(test_id)
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.heading(html.join(html.muted("Test"), test_id))
        with st.container(width="content"):
            ui.links(("Back to the report", ui.same_page(test=None, target=None, iteration=None)))
    if not answers:
        ui.empty("Not asked", "The campaign has no answer to this test.")
        return
    if len(targets := {each.target: each.target for each in answers}) > 1:
        target = ui.url_tabs("target", targets)
        answers = [each for each in answers if each.target == target]
    iterations = {str(each.iteration): each for each in answers}
    answer = answers[0]
    if len(iterations) > 1:
        answer = iterations[ui.url_tabs("iteration", {each: f"Iteration {each}" for each in iterations})]
    ui.show(campaigns.exchange(answer))
    if verdicts := campaigns.lowest_first(answer.verdicts):
        tabs = st.tabs([ui.escape_markdown(campaigns.tab_label(verdict)) for verdict in verdicts])
        for tab, verdict in zip(tabs, verdicts, strict=True):
            with tab:
                ui.show(campaigns.feedback([verdict]))
    ui.links(("Open the run", visit.run_link(answer.run.run_id)))
