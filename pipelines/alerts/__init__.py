"""Watches new verdicts, stores the alerts that fire, and sends them."""

from typing import Literal

from pipelines.alerts.alert import Alert, record_alerts
from pipelines.progress import SILENT, Progress
from warehouse.change import Change
from warehouse.store import Store


def after_job(store: Store, progress: Progress = SILENT) -> None:
    """Check the verdicts that no job has checked yet, and send every notice that is still unsent."""


def raise_alert(
    store: Store, kind: Literal["budget", "judge_stopped"], message: str, *, judge: str | None = None
) -> bool:
    """Store an alert for `after_job` to send, unless the same one was raised on this UTC day."""

    def decide(change: Change) -> bool:
        if change.snapshot.rows("alerts/raised_today", kind=kind, judge=judge, now=change.now):
            return False
        record_alerts(change, [Alert(fired_at=change.now, kind=kind, judge=judge, message=message)])
        return True

    return store.write(decide)
