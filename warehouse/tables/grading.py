"""Judges and rules, and the gradings that they lead to."""

from warehouse.tables import FLAG, INTEGER, NUMBER, TEXT, TIME, Table, columns

# One row per revision of a judge, a rule or a setting. The highest revision is the current one.
DEFINITIONS = Table(
    "definitions",
    columns(
        kind=TEXT,  # judge, rule or setting
        name=TEXT,
        revision=INTEGER,
        version=TEXT,  # A judge's: the hash of what decides its scores.
        body=TEXT,  # JSON
        is_retired=FLAG,
        sequence=INTEGER,  # The latest run at the time. The revision covers the runs after it.
        saved_at=TIME,
        saved_by=TEXT,
    ),
)

_GRADING = {
    "grading_id": TEXT,
    "job_id": TEXT,
    "run_id": TEXT,
    "agent": TEXT,
    "campaign_id": TEXT,
    "started_at": TIME,  # The run's.
    "judge": TEXT,
    "judge_version": TEXT,
    "mode": TEXT,
    "paired_run_id": TEXT,  # In pair mode, the production run.
    "rule": TEXT,
    "sample_percent": NUMBER,
    "is_picked": FLAG,
    "status": TEXT,
    "queued_at": TIME,
}

# One row per queued or running grading. It is a job's claim, and holds while that job is in `jobs`.
OPEN_GRADINGS = Table("open_gradings", columns(**_GRADING))

# One row per completed or failed grading.
GRADINGS = Table(
    "gradings",
    columns(
        **_GRADING,
        content_hash=INTEGER,
        sequence=INTEGER,
        finished_at=TIME,
        duration_ms=NUMBER,
        error=TEXT,
        model=TEXT,
        calls=INTEGER,
        input_tokens=INTEGER,
        output_tokens=INTEGER,
        cost_usd=NUMBER,
        is_shortened=FLAG,
        prompt=TEXT,
        reply=TEXT,
        analysis=TEXT,
    ),
    time_column="started_at",
    row_group_rows=4_096,
)

# One row per rubric that a pair grading scored for both runs. Its verdict says whether it still stands.
COMPARISONS = Table(
    "comparisons",
    columns(
        grading_id=TEXT,
        run_id=TEXT,  # The candidate.
        paired_run_id=TEXT,
        rubric=TEXT,
        candidate_score=NUMBER,  # Each is the mean over both orders.
        production_score=NUMBER,
        preference=TEXT,  # The candidate's win, tie or loss.
        is_flipped=FLAG,  # The two orders disagreed, which is a tie.
    ),
)

# One row per unfinished `grade --since` or `--regrade`, for each judge and rule that it reaches.
BACKFILLS = Table(
    "backfills",
    columns(
        judge=TEXT,
        judge_version=TEXT,
        rule=TEXT,
        revision=INTEGER,
        since=TIME,  # Null for a regrade of only the runs that have a grading.
        last_sequence=INTEGER,  # Of the runs.
        regrade_through=INTEGER,  # Gradings up to this sequence do not count. Null unless it is a regrade.
    ),
)

# One row per judge: while its rules are as they were, no run up to `settled_through` is due.
BOOKMARKS = Table(
    "judge_bookmarks",
    columns(judge=TEXT, fingerprint=TEXT, settled_through=INTEGER, earlier_runs=INTEGER, earlier_usd=NUMBER),
)
