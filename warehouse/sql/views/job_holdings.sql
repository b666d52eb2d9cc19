-- One row per running job: what it has spent, and the part of the budget that it still holds.
with spent as (
    select job_id, sum(counted_usd) as usd
    from stored_calls
    where called_at >= (select min(started_at) from stored_jobs) and not is_batched
    group by job_id
)
select job_id, renewed_at, coalesce(usd, 0) as spent_usd, greatest(allowance_usd - spent_usd, 0) as held_usd
from stored_jobs
left join spent using (job_id)
