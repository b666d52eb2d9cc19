-- One row per run and rule that matches it. `selection.py` fills in the rules' conditions.
select
    row_id, run_id, null::bigint as paired_row_id, null::text as paired_run_id, 'single' as mode,
    started_at, sequence, content_hash, run_id as sampled_by, unnest([{selections}]) as selection
from current_runs
where campaign_id is null and sequence > $after and sequence <= $through and passes(run_id, $run_id::text)
