"""Sums over each UTC day's production verdicts, so that a figure need not read the verdicts themselves."""

from warehouse.tables import INTEGER, NUMBER, TEXT, TIME, Table, columns

_ROWS_PER_FILE = 8_192

# The rows of `figures/cells`.
DAILY_SCORES = Table(
    "daily_scores",
    columns(
        day=TIME,
        agent=TEXT,
        judge=TEXT,
        judge_version=TEXT,
        rubric=TEXT,
        rate=NUMBER,
        n=INTEGER,
        total=NUMBER,
        squares=NUMBER,
        failed=INTEGER,
        not_applicable=INTEGER,
        last_started_at=TIME,
        first_graded_at=TIME,
        last_graded_at=TIME,
    ),
    time_column="day",
    row_group_rows=_ROWS_PER_FILE,
)

# The rows of `figures/overlaps`.
DAILY_OVERLAPS = Table(
    "daily_overlaps",
    columns(
        day=TIME,
        agent=TEXT,
        rubric=TEXT,
        judge=TEXT,
        rate=NUMBER,
        other_judge=TEXT,
        other_rate=NUMBER,
        n=INTEGER,
        total=NUMBER,
        products=NUMBER,
    ),
    time_column="day",
    row_group_rows=_ROWS_PER_FILE,
)

# The rows of `figures/run_counts`.
DAILY_RUNS = Table(
    "daily_runs",
    columns(day=TIME, agent=TEXT, graded=INTEGER, evals=INTEGER, picked=INTEGER, failed=INTEGER),
    time_column="day",
    row_group_rows=_ROWS_PER_FILE,
)
