-- One row per candidate run that has its production run, and rule that matches the candidate.
with candidates as (
    select row_id, run_id, unnest([{selections}]) as selection
    from current_runs
    where pair_id is not null and arm <> 'production' and passes(run_id, $run_id::text)
)
select
    row_id, run_id, paired_row_id, paired_run_id, 'pair' as mode,
    started_at, sequence, content_hash, pair_id as sampled_by, selection
from run_pairs
inner join candidates using (row_id, run_id)
where sequence > $after and sequence <= $through
