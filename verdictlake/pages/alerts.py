"""Every alert, and the runs behind one."""

from datetime import datetime

import streamlit as st

from pipelines.alerts.alert import KIND_LABELS, Alert
from verdictlake.display import html
from verdictlake.pages.bell import alert_table
from verdictlake.pages.kit import trends, ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted
from warehouse.zones import zone

_MOST_ALERTS = 200
_MOST_RUNS = 25


def show(visit: Visit) -> None:
    if alert_id := visit.param("alert"):
        _show_alert(visit, visit.lake.alert(alert_id))
        return
    alerts = visit.lake.alerts(limit=_MOST_ALERTS)
    alert_table(visit, alerts)
    if len(alerts) == _MOST_ALERTS:
        ui.text(f"These are the latest {_MOST_ALERTS}. The SQL page has them all, as `alerts`.", muted=True)


def _show_alert(visit: Visit, alert: Alert) -> None:
    ui.heading(KIND_LABELS[alert.kind], f"raised {html.moment(alert.fired_at, visit.filters.tz)}")
    ui.notice(alert.message, "error" if alert.rubric else "warning", *_next_steps(visit, alert))
    if alert.rubric and alert.last_run_at:
        with st.container(border=True, gap="xsmall"):
            ui.heading("Daily score", "up to the last run behind this alert")
            view = visit.lake.slice("30d", tz=visit.filters.tz, **_scope(visit, alert))
            trends.show_daily(visit, view, height=240)
    if alert.n:
        _show_runs(visit, alert)
    if notices := visit.lake.notices(alert.alert_id).to_dicts():
        ui.heading("Sent to", "The next job sends again what failed.")
        ui.table(
            ["Recipient", "Status", "Last tried"],
            (
                [
                    row["recipient"],
                    html.status(row["status"]),
                    html.moment(row["happened_at"], visit.filters.tz),
                ]
                for row in notices
            ),
        )


def _scope(visit: Visit, alert: Alert) -> dict[str, str | None]:
    """Give the filters under which other pages show what the alert saw."""
    last: datetime = min(alert.last_run_at or alert.fired_at, alert.fired_at)
    end = last.astimezone(zone(visit.filters.tz)).date().isoformat()
    return {"end": end, "agent": alert.agent, "rubric": alert.rubric, "judge": alert.judge}


def _next_steps(visit: Visit, alert: Alert) -> list[ui.Action]:
    if not alert.judge:
        return [("See spend", visit.link("settings", tab="spend"))]
    scope = _scope(visit, alert)
    judge = ("Open the judge", visit.link("judge", judge=alert.judge))
    if alert.rubric:
        explain = visit.link("explain", window="7d", **scope)
        return [("Explain", explain), ("All its runs", visit.link("runs", sort="worst", **scope)), judge]
    return [judge]


def _show_runs(visit: Visit, alert: Alert) -> None:
    runs = visit.lake.alert_runs(alert.alert_id, _MOST_RUNS).to_dicts()
    order = "the worst recent ones, as they score now" if alert.rubric else "those that still have no verdict"
    ui.heading("Runs behind it", f"{len(runs):,} of {counted(alert.n or 0, 'run')}: {order}")
    ui.table(
        ["Run", "Started", "Score" if alert.rubric else "Agent", "Reasons" if alert.rubric else "Error"],
        (
            [
                html.link(run["run_id"], visit.run_link(run["run_id"])),
                html.moment(run["started_at"], visit.filters.tz),
                html.score(run["score"], alert.rubric) if alert.rubric else run["agent"],
                (run["reasoning"] or "")[:300],
            ]
            for run in runs
        ),
    )


PAGE = Page("Alerts", "alerts", show)
