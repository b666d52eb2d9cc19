"""Alerts, what is watched for them, and who hears of them. No table here holds a run's id or text."""

import pyarrow as pa

from warehouse.tables import FLAG, INTEGER, NUMBER, TEXT, TIME, Table, columns

ALERTS = Table(
    "alerts",
    columns(
        alert_id=TEXT,
        fired_at=TIME,
        kind=TEXT,  # score, drift, judge_failing, judge_stopped or budget
        agent=TEXT,
        judge=TEXT,
        rubric=TEXT,
        mean=NUMBER,
        threshold=NUMBER,
        previous_mean=NUMBER,
        n=INTEGER,
        first_run_at=TIME,  # The runs behind the alert started from here to `last_run_at`.
        last_run_at=TIME,
        message=TEXT,
    ),
)

# One row per attempt to tell one recipient of one alert, and one more for how the attempt ended.
NOTICES = Table(
    "notices",
    columns(
        alert_id=TEXT,
        recipient=TEXT,  # A member's address, or `webhook` and a hash of its URL, which is a secret.
        status=TEXT,  # sending, sent or failed
        happened_at=TIME,
        sequence=INTEGER,
    ),
)

# One row: verdicts with a `sequence` up to this one have been checked.
ALERT_CURSOR = Table("alert_cursor", columns(sequence=INTEGER))

SCORE_WATCHES = Table(
    "score_watches",
    columns(
        agent=TEXT,
        judge=TEXT,
        rubric=TEXT,
        is_below=FLAG,
        since=TIME,  # No earlier run can be in the window. Null if any can.
        latest_at=TIME,
    ),
)

DRIFT_WATCHES = Table(
    "drift_watches",
    columns(
        agent=TEXT,
        judge=TEXT,
        rubric=TEXT,
        judge_version=TEXT,
        sample_percent=NUMBER,
        latest_at=TIME,
        baseline=pa.list_(NUMBER),
        log_evidence=pa.list_(NUMBER),
    ),
)

FAILING_JUDGES = Table("failing_judges", columns(judge=TEXT))

MEMBERS = Table(
    "members",
    columns(
        email=TEXT,
        role=TEXT,
        by_email=FLAG,
        by_bell=FLAG,
        added_at=TIME,
        email_since=TIME,  # When they last chose mail. No earlier alert is mailed to them.
    ),
)

# A reader has seen the alerts that fired up to their latest row here.
ALERT_READS = Table("alert_reads", columns(reader=TEXT, read_until=TIME))
