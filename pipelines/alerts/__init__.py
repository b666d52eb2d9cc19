"""Watches new verdicts, stores the alerts that fire, and sends them."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from pipelines.alerts.alert import Alert, record_alerts
from pipelines.alerts.checking import check_new_verdicts
from pipelines.alerts.sending import send_unsent
from pipelines.progress import SILENT, Progress
from warehouse.change import Change
from warehouse.store import Store


@dataclass(frozen=True)
class Checked:
    raised: list[Alert]
    unsent: int
    """How many recipients could not be told. The next job tries them again."""


def after_job(store: Store, progress: Progress = SILENT) -> Checked:
    """Check the verdicts that no job has checked yet, and send every notice that is still unsent."""
    raised = store.write(partial(check_new_verdicts, store))
    for alert in raised:
        progress.say(f"Alert: {alert.message}")
    return Checked(raised, send_unsent(store, progress, is_news=bool(raised)))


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
