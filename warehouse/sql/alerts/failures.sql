-- One row: of the last `$size` runs that a judge took up, how many it has failed to grade.
with recent as (
    select run_id, started_at, graded_at, sequence, outcome = 'failed' as is_failed
    from stored_verdicts
    where judge = $judge and grading_id is not null and campaign_id is null
    order by sequence desc, graded_at desc
    limit 5000
),
-- Later jobs try a failed run again. It keeps its place, so a few hopeless runs do not pass for a broken judge.
latest_runs as (
    select started_at, arg_max(is_failed, (sequence, graded_at)) as is_failed
    from recent
    group by run_id, started_at
    order by min((sequence, graded_at)) desc, run_id
    limit $size
)
select
    count(*) as n, count(*) filter (is_failed) as failed,
    min(started_at) as first_run_at, max(started_at) as last_run_at
from latest_runs
