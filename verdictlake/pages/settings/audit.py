"""Who changed what."""

import json

import streamlit as st

from verdictlake.display import html
from verdictlake.pages.kit import ui
from verdictlake.pages.kit.visit import Visit

_PER_PAGE = 50
_DETAIL_LENGTH = 200


def show_audit(visit: Visit) -> None:
    search = visit.param("q") or ""
    st.text_input("Search", placeholder="A person, an action or a name", width=320, **ui.in_url("q", search))
    asked = visit.param("page") or ""
    page = int(asked) if asked.isdecimal() and 0 < int(asked[:9]) < 10**8 else 1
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
    newer = [("Newer", ui.same_page(page=page - 1))] if page > 1 else []
    older = [("Older", ui.same_page(page=page + 1))] if len(rows) > _PER_PAGE else []
    ui.links(*newer, *older)


def _summary(detail: str) -> str:
    text = ", ".join(f"{name}: {html.readable(value)}" for name, value in json.loads(detail).items())
    return text if len(text) <= _DETAIL_LENGTH else f"{text[:_DETAIL_LENGTH]}…"
