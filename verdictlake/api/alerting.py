"""Alerts, and who hears of them."""

from datetime import datetime
from typing import TYPE_CHECKING

import polars as pl

from verdictlake.api import LakePart, frame
from warehouse.tables.alerts import ALERT_READS

if TYPE_CHECKING:
    from pipelines.alerts.alert import Alert
    from pipelines.alerts.members import Member


class Alerting(LakePart):
    def alerts(self, agent: str | None = None, judge: str | None = None, limit: int = 100) -> pl.DataFrame:
        """Give the latest rows of the `alerts` view, newest first."""
        return frame(self.store.snapshot().query("alerts/latest", agent=agent, judge=judge, limit=limit))

    def alert(self, alert_id: str) -> "Alert":
        from pipelines.alerts.alert import read_alert

        return read_alert(self.store.snapshot(), alert_id)

    def alert_runs(self, alert_id: str, limit: int = 50) -> pl.DataFrame:
        """Give the worst runs behind an alert, with their scores and the judge's reasons or error."""
        return frame(self.alert(alert_id).runs(self.store.snapshot(), limit))

    def notices(self, alert_id: str) -> pl.DataFrame:
        """Give each recipient of an alert, and whether it is `sending`, `sent` or `failed`."""
        return frame(self.store.snapshot().query("alerts/notices", alert_id=alert_id))

    def unread_alerts(self, reader: str) -> int:
        """Count the alerts that fired since this person last marked them read."""
        return int(self.store.snapshot().rows("alerts/unread", reader=reader)[0]["unread"])

    def mark_alerts_read(self, reader: str, until: datetime) -> None:
        self.store.write(lambda change: change.append(ALERT_READS, [{"reader": reader, "read_until": until}]))

    def send_test_alert(self) -> dict[str, str | None]:
        """Send a test to each member who gets mail, and to each webhook. Give what went wrong for each."""
        from pipelines.alerts.sending import send_trial

        return send_trial(self.store.snapshot())

    def members(self) -> pl.DataFrame:
        """Give each member's role and notice choices."""
        return frame(self.store.snapshot().query("members/all")).drop("email_since")

    def member(self, email: str) -> "Member | None":
        """Find a member by address, in any case."""
        from pipelines.alerts.members import canonical, read_members

        return read_members(self.store.snapshot()).get(canonical(email)) if self.store.exists() else None

    def set_member(
        self,
        email: str,
        *,
        role: str | None = None,
        by_email: bool | None = None,
        by_bell: bool | None = None,
    ) -> "Member":
        """Add a member, or change what is given. A new one is a viewer who gets both mail and the bell."""
        from pipelines.alerts.members import set_member

        return self.store.write(
            lambda change: set_member(change, email, role=role, by_email=by_email, by_bell=by_bell)
        )

    def remove_member(self, email: str) -> None:
        """Remove a member. The only admin can go only as the last member."""
        from pipelines.alerts.members import remove_member

        self.store.snapshot()  # A mistyped lake is an error, not a new lake.
        self.store.write(lambda change: remove_member(change, email))

    def audit_log(self, search: str = "", limit: int = 100, offset: int = 0) -> pl.DataFrame:
        """Give the changes whose actor, action or subject holds `search`, newest first."""
        return frame(self.store.snapshot().query("members/audit", search=search, limit=limit, offset=offset))
