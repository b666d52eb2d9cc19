-- One row per run behind an alert about a judge that still has no verdict, latest first.
with failed as (
    select distinct grading_id, started_at
    from standing_verdicts
    where judge = $judge and outcome = 'failed' and started_at between $first_run_at and $last_run_at
)
select run_id, agent, started_at, null::double as score, error as reasoning
from stored_gradings
semi join failed using (started_at, grading_id)
order by started_at desc, run_id
limit $limit
