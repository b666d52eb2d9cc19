-- One row per state, current or not, of the runs with a wanted key.
select
    row_id, run_id, log_key, input_hash, state_hash, origin, agent, is_agent_assumed, started_at, is_time_assumed,
    arm, campaign_id, status, file, format,
    row_id not in (select row_id from stored_replaced_runs) as is_current
from stored_runs
semi join wanted using (log_key)
order by sequence, row_id
