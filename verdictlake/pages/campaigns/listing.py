"""Every campaign, newest first, and a place to drop an exported one."""

from typing import Any

import streamlit as st

from verdictlake.display import html
from verdictlake.pages.kit import errors, ui
from verdictlake.pages.kit.visit import Visit

_PAGE_SIZE = 15


def show(visit: Visit) -> None:
    rows = visit.lake.campaigns().to_dicts() if visit.lake.exists() else []
    new = [("New campaign", visit.link("new-campaign"))] if visit.viewer.is_admin else []
    if rows:
        with st.container(horizontal=True, vertical_alignment="center"):
            ui.links(*new, ("Compare", visit.link("compare-campaigns")))
            st.button("Refresh", icon=":material/refresh:", type="tertiary")
        _show_list(visit, rows)
    else:
        advice = "A campaign sends a set of tests to a model or agent, and grades its answers before rollout."
        ui.empty("No campaigns yet", advice, *new)
    if visit.viewer.is_admin:
        _offer_upload(visit)


def _show_list(visit: Visit, rows: list[dict[str, Any]]) -> None:
    from verdictlake.display import campaigns

    number = ui.page_number()
    ui.table(
        ["Campaign", "Started", "Status", "Answers", "Test score"],
        (
            [
                html.link(row["campaign_id"], visit.link("campaign", id=row["campaign_id"])),
                html.moment(row["started_at"], visit.filters.tz),
                campaigns.standing(row),
                f"{row['answers']:,} of {row['planned']:,}",
                campaigns.test_scores(_targets(visit, row["campaign_id"])),
            ]
            for row in rows[(number - 1) * _PAGE_SIZE : number * _PAGE_SIZE]
        ),
    )
    if len(rows) > _PAGE_SIZE:
        ui.pager(number, len(rows) > number * _PAGE_SIZE)


def _targets(visit: Visit, campaign_id: str) -> list[dict[str, Any]]:
    return visit.remembered(
        ("campaign targets", campaign_id), lambda: visit.lake.campaign(campaign_id).targets().to_dicts()
    )


def _offer_upload(visit: Visit) -> None:
    ui.heading("Import a report", "Drop a JSON file that was exported from any lake. Nothing in it is run.")
    if file := st.file_uploader("Report", label_visibility="collapsed"):
        with errors.shown_as_sentences():
            visit.require_admin()
            visit.go("campaign", id=visit.lake.import_campaign(file.getvalue(), file.name).campaign_id)
