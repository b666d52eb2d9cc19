-- One row per run that an incoming verdict names.
select run_id, agent, arm, campaign_id, started_at
from current_runs
where run_id in (select run_id from incoming)
