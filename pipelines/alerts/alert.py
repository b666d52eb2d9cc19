"""What an alert says."""

from datetime import datetime
from typing import Literal
from uuid import uuid4

import msgspec

from warehouse.change import Change
from warehouse.tables.alerts import ALERTS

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


def record_alerts(change: Change, alerts: list[Alert]) -> None:
    change.append(ALERTS, [msgspec.structs.asdict(alert) for alert in alerts])
