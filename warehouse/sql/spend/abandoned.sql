-- One row per dead job that held part of the budget.
select job_id, renewed_at as called_at, 'abandoned' as purpose, held_usd as counted_usd, false as is_batched
from job_holdings
where job_id in $dead and held_usd > 1e-9
