-- The rows of `figures/run_counts` over all judges and rubrics, as they were stored.
select * replace (utc_day(day) as day)
from stored_daily_runs as sums
where sums.day >= $start and sums.day < $stop and passes(agent, $agent)
