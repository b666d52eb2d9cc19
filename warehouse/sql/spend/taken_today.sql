-- One row: how much of this UTC day's budget is spent, or held by other jobs and by batches.
select
    (select coalesce(sum(counted_usd), 0) from stored_calls where called_at >= date_trunc('day', $now::timestamptz))
    + (select coalesce(sum(held_usd), 0) from job_holdings where job_id <> $job_id)
    + (select coalesce(sum(reserved_usd), 0) from stored_batched_calls) as usd,
    (select coalesce(sum(spent_usd), 0) from job_holdings where job_id = $job_id) as own_stored_usd
