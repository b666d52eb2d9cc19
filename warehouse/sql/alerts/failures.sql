-- One row: of a judge's latest `$size` runs, how many it has failed to grade.
with recent as (
    select run_id, started_at, graded_at, sequence, outcome = 'failed' as is_failed
    from stored_verdicts
    where judge = $judge and grading_id is not null and campaign_id is null
    order by sequence desc, started_at desc
    limit 5000
),
-- Failures end last in a job, and later jobs try them again. In the order of grading, a few hopeless runs
-- would pass for a broken judge. So runs that are new to it come first, and then the latest to start.
latest_runs as (
    select started_at, arg_max(is_failed, (sequence, graded_at)) as is_failed
    from recent
    group by run_id, started_at
    order by min(sequence) > $checked desc, started_at desc, run_id
    limit $size
)
select
    count(*) as n, count(*) filter (is_failed) as failed,
    min(started_at) as first_run_at, max(started_at) as last_run_at
from latest_runs
