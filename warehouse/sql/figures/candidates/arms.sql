-- One row per agent and candidate arm: its cost, latency and failures beside production's. Production is
-- the runs for the same requests if at least half of the candidate's runs have one, else all on the same days.
with nearby as materialized (
    select spans.agent, spans.arm, run.arm = spans.arm as is_candidate, pair_id, status, cost_usd, duration_ms
    from current_runs as run
    inner join spans on spans.agent = run.agent and run.arm in (spans.arm, 'production')
    where started_at >= $start and started_at < $stop and started_at >= since and started_at < until
        and campaign_id is null and status <> 'running'
),
shared_ids as (
    select agent, arm, pair_id, true as has_partner
    from nearby
    where pair_id is not null
    group by agent, arm, pair_id
    having bool_or(is_candidate) and not bool_and(is_candidate)
),
marked as (
    select nearby.*, coalesce(has_partner, false) as has_partner
    from nearby
    left join shared_ids using (agent, arm, pair_id)
),
volumes as (
    select agent, arm, count(*) as runs, count(*) filter (has_partner) as paired_runs, 2 * paired_runs >= runs as is_paired
    from marked
    where is_candidate
    group by agent, arm
),
sides as (
    select
        agent, arm, is_candidate, avg(cost_usd) as cost_usd, median(duration_ms) as duration_ms,
        avg((status = 'failed')::int) as failure_rate
    from marked
    inner join volumes using (agent, arm)
    where has_partner or not is_paired
    group by agent, arm, is_candidate
)
select
    agent, arm, first_day, last_day, runs, paired_runs, is_paired,
    candidate.cost_usd, production.cost_usd as production_cost_usd,
    candidate.cost_usd / nullif(production.cost_usd, 0) - 1 as cost_change,
    candidate.duration_ms, production.duration_ms as production_duration_ms,
    candidate.duration_ms / nullif(production.duration_ms, 0) - 1 as duration_change,
    candidate.failure_rate, production.failure_rate as production_failure_rate
from spans
inner join volumes using (agent, arm)
inner join (from sides where is_candidate) as candidate using (agent, arm)
left join (from sides where not is_candidate) as production using (agent, arm)
order by agent, arm
