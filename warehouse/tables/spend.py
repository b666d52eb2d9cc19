"""Calls to models: what they cost, and what running jobs may still spend."""

from warehouse.tables import FLAG, INTEGER, NUMBER, TEXT, TIME, Table, columns

# One row per call that a provider may bill. It names no run, so deleting runs refunds no budget.
CALLS = Table(
    "calls",
    columns(
        job_id=TEXT,
        number=INTEGER,
        called_at=TIME,
        agent=TEXT,
        judge=TEXT,
        purpose=TEXT,  # grading, pair, trial or target; or abandoned, for what a killed job held
        campaign_id=TEXT,
        model=TEXT,
        is_batched=FLAG,
        input_tokens=INTEGER,
        output_tokens=INTEGER,
        cost_usd=NUMBER,  # Null when the price is unknown, or no answer came.
        counted_usd=NUMBER,  # Against the budget: the cost, or else the most that it can have been.
    ),
    time_column="called_at",
)

# One row per running job. What it has not spent of its allowance is the part of the budget that it holds.
JOBS = Table(
    "jobs",
    columns(
        job_id=TEXT,
        machine=TEXT,
        process=TEXT,
        allowance_usd=NUMBER,
        started_at=TIME,
        renewed_at=TIME,
    ),
)

# One row per paid answer whose work may not be stored yet. Whoever takes that work up uses it.
KEPT_ANSWERS = Table(
    "kept_answers",
    columns(key=TEXT, run_id=TEXT, paired_run_id=TEXT, job_id=TEXT, answer=TEXT, kept_at=TIME),
)

# One row per request that waits in a provider's batch.
BATCHED_CALLS = Table(
    "batched_calls",
    columns(
        key=TEXT,
        run_id=TEXT,
        paired_run_id=TEXT,
        agent=TEXT,
        judge=TEXT,
        purpose=TEXT,
        submission=TEXT,  # Our own id, stored before the batch is created.
        batch_id=TEXT,
        job_id=TEXT,
        model=TEXT,  # Its settings, as JSON.
        reserved_usd=NUMBER,
        submitted_at=TIME,
    ),
)
