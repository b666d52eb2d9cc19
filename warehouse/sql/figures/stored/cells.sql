-- The rows of `figures/cells`, as they were stored.
select * replace (utc_day(day) as day), utc_day(day) >= $first_day as is_current
from stored_daily_scores as sums
where sums.day >= $start and sums.day < $stop
    and passes(agent, $agent) and passes(rubric, $rubric) and passes(judge, $judge)
