-- One row per candidate run, with the latest completed production run of its agent and pair_id.
with paired as (
    select row_id, run_id, agent, arm, pair_id, status, started_at, sequence, content_hash
    from current_runs
    where pair_id is not null and campaign_id is null
),
production as (
    from paired
    where arm = 'production' and status = 'completed'
    qualify row_number() over (partition by agent, pair_id order by started_at desc, run_id) = 1
)
select
    candidate.row_id, candidate.run_id, production.row_id as paired_row_id, production.run_id as paired_run_id,
    pair_id, candidate.started_at,
    greatest(candidate.sequence, production.sequence) as sequence,
    xor(candidate.content_hash, production.content_hash) as content_hash
from paired as candidate
inner join production using (agent, pair_id)
where candidate.arm <> 'production'
