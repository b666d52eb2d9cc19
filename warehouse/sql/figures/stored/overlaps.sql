-- The rows of `figures/overlaps`, as they were stored.
select * replace (utc_day(day) as day), utc_day(day) >= $first_day as is_current
from stored_daily_overlaps as sums
where sums.day >= $start and sums.day < $stop and passes(agent, $agent) and passes(rubric, $rubric)
