"""What an alert says."""

from datetime import UTC, datetime, timedelta
from typing import Literal
from uuid import uuid4

import msgspec
import pyarrow as pa

from warehouse.change import Change
from warehouse.errors import NotFoundError
from warehouse.snapshot import Snapshot
from warehouse.tables.alerts import ALERTS

NEWS_LIFE = timedelta(days=1)
"""When a series is first seen, a dip that was over this long ago is history, and raises nothing."""

EVER = datetime(1, 1, 1, tzinfo=UTC)

Kind = Literal["score", "drift", "judge_failing", "judge_stopped", "budget"]

KIND_LABELS: dict[Kind, str] = {
    "score": "Low score",
    "drift": "Drift",
    "judge_failing": "Judge failing",
    "judge_stopped": "Judge stopped",
    "budget": "Budget reached",
}


class Alert(msgspec.Struct, frozen=True, kw_only=True):
    """A row of the `alerts` view."""

    alert_id: str = msgspec.field(default_factory=lambda: uuid4().hex[:12])
    fired_at: datetime
    kind: Kind
    agent: str | None = None
    judge: str | None = None
    rubric: str | None = None
    mean: float | None = None
    threshold: float | None = None
    previous_mean: float | None = None
    n: int | None = None
    first_run_at: datetime | None = None
    last_run_at: datetime | None = None
    message: str

    @property
    def title(self) -> str:
        subject = f"{self.agent}, {self.rubric} {self.mean:.2f}" if self.agent else self.judge
        return ": ".join(filter(None, [KIND_LABELS[self.kind], subject]))

    def runs(self, snapshot: Snapshot, limit: int) -> pa.Table:
        """Give the worst runs behind the alert, with their scores and the judge's reasons or error."""
        span = snapshot.narrowed(self.first_run_at or EVER, self.last_run_at or EVER)
        query = "alerts/scored_runs" if self.rubric else "alerts/failed_runs"
        return span.query(query, limit=limit, **msgspec.structs.asdict(self))


def record_alerts(change: Change, alerts: list[Alert]) -> None:
    change.append(ALERTS, [msgspec.structs.asdict(alert) for alert in alerts])


def read_alert(snapshot: Snapshot, alert_id: str) -> Alert:
    if not (found := snapshot.rows("alerts/one", alert_id=alert_id)):
        raise NotFoundError(f'This lake has no alert "{alert_id}".')
    return Alert(**found[0])
