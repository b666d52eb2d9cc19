"""Who changed what."""

import json

import streamlit as st

from verdictlake.display import html
from verdictlake.display.passages import preview
from verdictlake.pages.kit import ui
from verdictlake.pages.kit.visit import Visit

_PER_PAGE = 50
_DETAIL_LENGTH = 200


def show_audit(visit: Visit) -> None:
    search = visit.param("q") or ""
    st.text_input("Search", placeholder="A person, an action or a name", width=320, **ui.in_url("q", search))
    page = ui.page_number()
    rows = visit.lake.audit_log(search, _PER_PAGE + 1, (page - 1) * _PER_PAGE).to_dicts()
    if not rows:
        ui.empty(
            "No changes found", "Each edit of a judge, a rule or a member, and each campaign, is listed here."
        )
        return
    ui.table(
        ["When", "Who", "Did", "To", "Details"],
        (
            [
                html.moment(row["happened_at"], visit.filters.tz),
                row["actor"],
                row["action"],
                row["subject"],
                html.muted(_summary(row["detail"])),
            ]
            for row in rows[:_PER_PAGE]
        ),
    )
    ui.pager(page, len(rows) > _PER_PAGE)


def _summary(detail: str) -> str:
    facts = (f"{name}: {preview(value)}" for name, value in json.loads(detail).items() if value is not None)
    return preview(", ".join(facts), _DETAIL_LENGTH)
