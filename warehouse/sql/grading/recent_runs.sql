-- One row per recent completed production run, newest first.
select run_id
from current_runs
where status = 'completed' and arm = 'production' and campaign_id is null and passes(agent, $agent::text)
order by started_at desc, run_id
limit $count
