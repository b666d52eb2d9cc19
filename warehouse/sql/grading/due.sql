-- One row per run and judge that is due, and per graded one whose verdict carries too low a rate.
with covered as materialized ({covered}),
history as (
    select
        run_id, judge, mode, count(*) as attempt,
        bool_or(counts and status = 'completed') as is_graded,
        count(*) filter (counts and is_same_version and status = 'failed') as failures
    from (
        select
            run_id, judge, mode, status, earlier.judge_version = covered.judge_version as is_same_version,
            earlier.content_hash = covered.content_hash and earlier.sequence > coalesce(regrade_through, -1) as counts
        from stored_gradings as earlier
        inner join covered using (run_id, judge, mode)
    )
    group by run_id, judge, mode
),
taken as (
    select run_id, judge, mode from stored_open_gradings where job_id in $living::text[]
    union
    select run_id, judge, if(purpose = 'pair', 'pair', 'single') from stored_batched_calls
),
known as materialized (
    select
        covered.*, coalesce(attempt, 0) as attempt, coalesce(is_graded, false) as is_graded,
        coalesce(failures, 0) as failures, taken.run_id is not null as is_taken
    from covered
    left join history using (run_id, judge, mode)
    left join taken using (run_id, judge, mode)
),
underweighted as (
    select distinct run_id, judge, mode
    from standing_verdicts as verdict
    inner join (from known where is_graded) as graded using (started_at, run_id, judge, mode)
    where coalesce(verdict.sample_percent, 0) < graded.sample_percent
)
select
    row_id, paired_row_id, started_at, attempt, sequence, spans, is_taken, is_graded
from known
left join underweighted using (run_id, judge, mode)
where if(is_graded, underweighted.run_id is not null, failures < $most_attempts and (attempt > 0 or not is_for_graded))
