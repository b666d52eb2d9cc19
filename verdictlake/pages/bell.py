"""The bell on every page, and the table of alerts that pages share."""

import polars as pl
import streamlit as st

from pipelines.alerts.alert import KIND_LABELS, Alert
from verdictlake.display import html
from verdictlake.lake import Lake
from verdictlake.pages.kit import ui
from verdictlake.pages.kit.visit import Visit

_LISTED = 5


def show_bell(visit: Visit) -> None:
    reader = visit.viewer.name
    is_on, latest, unread = visit.cached("bell", lambda: _ring(visit.lake, reader), reader)
    icon = "notifications_active" if unread else "notifications" if is_on else "notifications_off"
    # A key for each address closes the list when a link in it is followed.
    with st.popover(
        f"Alerts :red-badge[{unread:,}]" if unread else "Alerts",
        icon=f":material/{icon}:",
        width="stretch",
        key=f"bell:{st.context.url}{ui.same_page()}",
    ):
        ui.show(html.render("bell", is_on=is_on, alerts=latest, unread=unread, visit=visit))
        if unread and st.button("Mark all as read", type="tertiary", icon=":material/done_all:"):
            visit.lake.mark_alerts_read(reader, until=latest[0].fired_at)
            st.rerun()


def _ring(lake: Lake, reader: str) -> tuple[bool, list[Alert], int]:
    if (member := lake.member(reader)) and not member.by_bell:
        return False, [], 0
    latest = [Alert(**row) for row in lake.alerts(limit=_LISTED).to_dicts()]
    return True, latest, lake.unread_alerts(reader) if latest else 0


def alert_table(visit: Visit, alerts: pl.DataFrame) -> None:
    """Show rows of `Lake.alerts`, each as a link to the runs behind it."""
    if alerts.is_empty():
        ui.text("No alerts. Drift is watched by itself; for a threshold, give a judge an alert.", muted=True)
        return
    ui.table(
        ["Raised", "Kind", "What happened"],
        (
            [
                html.moment(alert.fired_at, visit.filters.tz).replace(" ", "\N{NO-BREAK SPACE}"),
                html.badge(KIND_LABELS[alert.kind], "bad" if alert.rubric else "warn"),
                html.link(alert.message, visit.link("alerts", alert=alert.alert_id)),
            ]
            for alert in (Alert(**row) for row in alerts.to_dicts())
        ),
    )
