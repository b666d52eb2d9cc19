"""Tells each recipient of each alert once, and tries again until that has worked."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import cache, partial

import pyarrow as pa

from pipelines.alerts.alert import Alert
from pipelines.alerts.channels import MAIL_VARIABLE, WEBHOOKS_VARIABLE, Recipient, all_recipients, mail_url
from pipelines.alerts.members import read_members
from pipelines.alerts.notice import Notice, compose, trial_notice
from pipelines.progress import Progress
from warehouse.change import Change
from warehouse.errors import VerdictlakeError
from warehouse.snapshot import Snapshot
from warehouse.store import Store
from warehouse.tables import TEXT, TIME, columns
from warehouse.tables.alerts import NOTICES

_ABANDONED_AFTER = timedelta(minutes=10)  # A job that began to send this long ago was killed.
_NEW_CHANNEL_HEARS = timedelta(days=7)
_AT_ONCE = 4


def send_unsent(store: Store, progress: Progress, *, is_news: bool) -> int:
    """Send each recipient one notice of all their unsent alerts, and count those who could not be told."""
    snapshot = store.snapshot()
    if is_news and (gap := _gap_in_setup(snapshot)):
        progress.say(gap)
    recipients = all_recipients(snapshot)
    claimed = store.write(partial(_claim, recipients=recipients)) if recipients else {}
    if not claimed:
        return 0
    problems: dict[Recipient, str | None] = {}
    try:
        notice_of = cache(partial(compose, store.snapshot()))
        problems = _tell_all({recipient: notice_of(alerts) for recipient, alerts in claimed.items()})
    finally:
        told = {recipient for recipient, problem in problems.items() if not problem}
        outcomes = {recipient: "sent" if recipient in told else "failed" for recipient in claimed}
        store.write(lambda change: _record(change, claimed, outcomes))
    for recipient, problem in problems.items():
        if problem:
            progress.say(f"Could not send alerts to {recipient.name}: {problem}. The next job tries again.")
    return len(claimed) - len(told)


def send_trial(snapshot: Snapshot) -> dict[str, str | None]:
    if not (recipients := all_recipients(snapshot)):
        advice = f"There is nobody to tell. Set {MAIL_VARIABLE} and add a member, or set {WEBHOOKS_VARIABLE}."
        raise VerdictlakeError(_gap_in_setup(snapshot) or advice)
    problems = _tell_all(dict.fromkeys(recipients, trial_notice()))
    return {recipient.name: problem for recipient, problem in problems.items()}


def _tell_all(notices: dict[Recipient, Notice]) -> dict[Recipient, str | None]:
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        return dict(zip(notices, threads.map(Recipient.tell, notices, notices.values()), strict=True))


def _gap_in_setup(snapshot: Snapshot) -> str | None:
    is_mail_wanted = any(member.by_email for member in read_members(snapshot).values())
    if is_mail_wanted and not mail_url():
        return f"No mail was sent, because {MAIL_VARIABLE} is not set here."
    if mail_url() and not is_mail_wanted:
        return "No mail was sent, because no member gets it. Add one with `verdictlake members add EMAIL`."
    return None


def _claim(change: Change, recipients: list[Recipient]) -> dict[Recipient, tuple[Alert, ...]]:
    by_name = {recipient.stored_name: recipient for recipient in recipients}
    since = [recipient.member_since for recipient in by_name.values()]
    unsent = change.snapshot.rows(
        "alerts/unsent",
        recipients=pa.table([list(by_name), since], schema=columns(recipient=TEXT, since=TIME)),
        oldest=change.now - _NEW_CHANNEL_HEARS,
        abandoned_before=change.now - _ABANDONED_AFTER,
    )
    claimed: dict[Recipient, tuple[Alert, ...]] = {}
    for row in unsent:
        recipient = by_name[row.pop("recipient")]
        claimed[recipient] = (*claimed.get(recipient, ()), Alert(**row))
    _record(change, claimed, dict.fromkeys(claimed, "sending"))
    return claimed


def _record(
    change: Change, claimed: dict[Recipient, tuple[Alert, ...]], statuses: dict[Recipient, str]
) -> None:
    stamp = {"happened_at": change.now, "sequence": change.sequence}
    rows = [
        {
            "alert_id": alert.alert_id,
            "recipient": recipient.stored_name,
            "status": statuses[recipient],
            **stamp,
        }
        for recipient, alerts in claimed.items()
        for alert in alerts
    ]
    change.append(NOTICES, rows)
