-- One row per agent with production runs: how many lie in the 30 days up to the lake's latest run.
with production as (
    select agent, started_at from current_runs where arm = 'production' and campaign_id is null
),
recent as (
    select max(started_at)::date - 29 as first_day from production
)
select agent, first_day, count(*) filter (started_at >= first_day) as recent_runs
from production
cross join recent
group by agent, first_day
order by count(*) desc, agent
