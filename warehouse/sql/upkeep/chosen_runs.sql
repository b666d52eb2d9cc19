-- One row per run to delete.
select run_id, agent, started_at, input_hash
from current_runs
where run_id in (select run_id from given) or session_id = $session or started_at < $before
order by started_at, run_id
