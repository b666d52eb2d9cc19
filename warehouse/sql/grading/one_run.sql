-- One row if the run is in the lake.
select run_id, agent, arm, campaign_id, coalesce(pair.sequence, run.sequence) as sequence, paired_row_id
from current_runs as run
left join run_pairs as pair using (run_id)
where run_id = $run_id
