-- One row: the length of a list of all graded production runs of some UTC days.
select coalesce(sum(graded), 0)::bigint as total
from stored_daily_runs
where day >= $start and day < $stop and passes(agent, $agent)
