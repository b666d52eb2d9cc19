-- One row per agent: its runs, and when they started.
select agent, count(*) as runs, min(started_at)::date as first_day, max(started_at)::date as last_day
from current_runs
where campaign_id is null
group by agent
order by runs desc, agent
