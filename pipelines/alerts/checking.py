"""Puts each verdict through the checks once, whichever job stored it."""

from pipelines.alerts.alert import Alert, record_alerts
from pipelines.alerts.news import News
from warehouse.change import Change
from warehouse.store import Store
from warehouse.tables.alerts import ALERT_CURSOR
from warehouse.tables.verdicts import VERDICTS


def check_new_verdicts(store: Store, change: Change) -> list[Alert]:
    checked = change.snapshot.rows("alerts/cursor")[0]["sequence"]
    if checked >= change.snapshot.commit.changed_in(VERDICTS.name):
        return []

    from pipelines.alerts.drift import check_drift
    from pipelines.alerts.failures import check_failures
    from pipelines.alerts.scores import check_scores
    from pipelines.grading.definitions import load_config

    # Verdicts are read beside the change, so a job that is still storing them cannot make it start over.
    # Another check does, through the cursor, and that is why an alert is raised once.
    lake = store.snapshot()
    news = News(lake, checked, lake.rows("alerts/touched", checked=checked))
    config = load_config(lake)
    alerts = [
        *check_scores(change, news, config.judges),
        *check_drift(change, news, config.drift),
        *check_failures(change, news),
    ]
    record_alerts(change, alerts)
    change.replace(ALERT_CURSOR, [{"sequence": lake.commit.changed_in(VERDICTS.name)}])
    return alerts
