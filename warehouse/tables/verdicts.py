"""Verdicts, old and current."""

import pyarrow as pa

from warehouse.tables import FLAG, INTEGER, NUMBER, TEXT, TIME, Table, columns

EVIDENCE = pa.struct(columns(quote=TEXT, is_found=FLAG, place=TEXT))
CRITERION = pa.struct(
    columns(
        name=TEXT,
        status=TEXT,  # pass, partial, fail or info
        points=NUMBER,  # Null where the criterion does not apply.
        max_points=NUMBER,
        reasoning=TEXT,
        evidence=pa.list_(EVIDENCE),
    )
)

# One row per rubric of a finished grading, or per imported score. The run's agent, arm and start are
# copied in, so a trend reads a few narrow columns of this table and joins nothing wide.
VERDICTS = Table(
    "verdicts",
    columns(
        row_id=INTEGER,
        grading_id=TEXT,  # Null for an imported score.
        run_id=TEXT,
        agent=TEXT,
        arm=TEXT,
        campaign_id=TEXT,
        started_at=TIME,
        judge=TEXT,
        judge_version=TEXT,
        rubric=TEXT,
        mode=TEXT,  # single or pair
        outcome=TEXT,  # scored, measured (a value with no limit to score it by), not_applicable or failed
        score=NUMBER,  # Set exactly when the outcome is scored.
        points=NUMBER,
        max_points=NUMBER,
        value=NUMBER,
        unit=TEXT,
        sample_percent=NUMBER,  # The rate that sampled the run: 100 if imported, null if only picked.
        is_picked=FLAG,
        graded_at=TIME,
        sequence=INTEGER,  # `Change.sequence`, by which alerts find the rows that are new to them.
        method=TEXT,
        reasoning=TEXT,
        criteria=pa.list_(CRITERION),
    ),
    time_column="started_at",
)

# One row per row of `verdicts` that no longer stands. The time is that row's, so that a query over some
# days need not read every replacement ever made. It may be null or absent, and then no file is skipped.
REPLACED_VERDICTS = Table(
    "replaced_verdicts", columns(row_id=INTEGER, started_at=TIME), time_column="started_at"
)

# One row each time that verdicts are the first of a UTC day, agent, judge and rubric, or widen the range of
# its production scores. Names and extremes are found here, without scanning all of history.
SCORE_RANGES = Table(
    "score_ranges",
    columns(day=TIME, agent=TEXT, judge=TEXT, rubric=TEXT, lowest=NUMBER, highest=NUMBER),
    time_column="day",
)

# A judge's earliest row here is its first verdict ever, found without scanning all of history.
FIRST_VERDICTS = Table("first_verdicts", columns(judge=TEXT, graded_at=TIME))
