"""Runs, and the records that could not be read as runs."""

import pyarrow as pa

from warehouse.tables import FLAG, INTEGER, NUMBER, TEXT, TIME, Table, columns

# One row per state of a run. Its steps are in the row, so a run is never seen without them.
RUNS = Table(
    "runs",
    columns(
        row_id=INTEGER,
        run_id=TEXT,
        agent=TEXT,
        arm=TEXT,
        status=TEXT,
        started_at=TIME,
        is_time_assumed=FLAG,
        duration_ms=NUMBER,
        input=TEXT,  # Text as it is; any other JSON value encoded, with the flag below set.
        output=TEXT,
        is_input_json=FLAG,
        is_output_json=FLAG,
        error=TEXT,
        model=TEXT,
        version=TEXT,
        session_id=TEXT,
        pair_id=TEXT,
        campaign_id=TEXT,
        input_tokens=INTEGER,
        output_tokens=INTEGER,
        cost_usd=NUMBER,
        ttft_ms=NUMBER,
        context=TEXT,  # JSON object
        expected=TEXT,  # JSON object
        outcome=TEXT,  # JSON object: rewards and scores that came with the log. No judge sees it.
        steps=TEXT,  # JSON array
        step_count=INTEGER,
        tool_calls=INTEGER,
        tools=pa.list_(TEXT),  # The distinct names of the tools called.
        content_hash=INTEGER,  # Of what a judge sees: when it changes, the run is due again.
        sequence=INTEGER,  # `Change.sequence`, which orders runs against edits of rules.
        ingested_at=TIME,
        file=TEXT,
        format=TEXT,
        is_agent_assumed=FLAG,
        log_key=INTEGER,  # Of the id in the log, so runs under qualified ids share it. Quick to scan.
        input_hash=INTEGER,  # Tells a later state of a run from another run with its id.
        state_hash=INTEGER,  # Of all that the log said, and nothing that was assumed.
        origin=INTEGER,  # `Bookmark.origin`, for a run that has neither id nor time to tell it by.
        open_until=TIME,  # When a trace that may still grow takes its settled status.
        settled_status=TEXT,
    ),
    time_column="started_at",
    row_group_rows=4_096,
)

# One row per state in `runs` that a later state has replaced.
REPLACED_RUNS = Table("replaced_runs", columns(row_id=INTEGER))

# The id is there because a reason may quote a value of the run.
REJECTS = Table("rejects", columns(file=TEXT, line=INTEGER, reason=TEXT, rejected_at=TIME, run_id=TEXT))

# One row per span or line of a trace, kept so that a part that comes later can join the others.
FRAGMENTS = Table(
    "fragments",
    columns(
        log_key=INTEGER,
        part_hash=INTEGER,
        run_id=TEXT,
        format=TEXT,
        key=TEXT,
        payload=pa.binary(),
        sequence=INTEGER,
        position=INTEGER,  # In the order that its job read.
    ),
    row_group_rows=4_096,
)

# One row each time that a file was read further. See `pipelines.ingest.bookmarks.Bookmark`.
BOOKMARKS = Table(
    "bookmarks",
    columns(
        file=TEXT,
        stamp=TEXT,
        options=TEXT,
        origin=INTEGER,
        agent=TEXT,
        head_hash=INTEGER,
        length=INTEGER,
        digest=INTEGER,
        has_made_ids=FLAG,
        sequence=INTEGER,
    ),
)
