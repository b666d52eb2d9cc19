"""Campaigns. Their answers are in `runs` and their grades in `verdicts`, with `campaign_id` set."""

import pyarrow as pa

from warehouse.tables import FLAG, INTEGER, NUMBER, TEXT, TIME, Table, columns

_TARGET = pa.struct(columns(name=TEXT, kind=TEXT, description=TEXT, system_prompt=TEXT))
_GRADER = pa.struct(columns(name=TEXT, report_only=FLAG, needs_expectation=FLAG))
_DATA_SET = pa.struct(columns(name=TEXT, status=TEXT, rows=INTEGER, modified_at=TIME))

CAMPAIGNS = Table(
    "campaigns",
    columns(
        campaign_id=TEXT,
        name=TEXT,
        type=TEXT,
        started_at=TIME,
        targets=pa.list_(_TARGET),
        graders=pa.list_(_GRADER),
        grader_model=TEXT,
        iterations=INTEGER,
        tests=INTEGER,
        is_gated=FLAG,  # Its test score sets report-only graders apart. Only an import can lack this.
        plan=TEXT,  # JSON, without the tests. Null for an import, which can therefore never run.
        fingerprint=TEXT,  # Equal for campaigns that ask the same of the same targets.
    ),
)

# One row per change in a campaign's state. The one with the highest sequence holds.
CAMPAIGN_STATES = Table(
    "campaign_states",
    columns(
        campaign_id=TEXT,
        sequence=INTEGER,
        status=TEXT,  # preparing, running, completed, cancelled or stopped
        message=TEXT,
        is_cancel_asked=FLAG,
        job_id=TEXT,
        data=pa.list_(_DATA_SET),
        cost_usd=NUMBER,
        updated_at=TIME,
    ),
)

CAMPAIGN_TESTS = Table(
    "campaign_tests",
    columns(
        campaign_id=TEXT,
        position=INTEGER,
        test_id=TEXT,
        prompt=TEXT,  # Of the first turn.
        tags=pa.list_(TEXT),
        graders=pa.list_(TEXT),  # Those that its expectations do not rule out.
        digest=TEXT,  # Of what it asks and expects.
        test_set=TEXT,
        body=TEXT,  # JSON
        source_run_id=TEXT,
    ),
    row_group_rows=4_096,
)

# One row per run of a campaign, so that its figures read none of the runs' text.
CAMPAIGN_ANSWERS = Table(
    "campaign_answers",
    columns(
        campaign_id=TEXT,
        target=TEXT,
        position=INTEGER,  # The test's.
        iteration=INTEGER,
        run_id=TEXT,
        is_failed=FLAG,
        started_at=TIME,
    ),
    time_column="started_at",
)

# One row per time that a file named a target, a grader model or a test set. Pages may use only these.
CAMPAIGN_PARTS = Table("campaign_parts", columns(kind=TEXT, name=TEXT, body=TEXT, sequence=INTEGER))

# One row per test that was made from a run.
SAVED_TESTS = Table("saved_tests", columns(test_set=TEXT, source_run_id=TEXT, body=TEXT, sequence=INTEGER))
