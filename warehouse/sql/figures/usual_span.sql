-- One row: some agents' latest run, and how many of the days that end with it they have been running for.
select
    max(started_at) as last_started_at,
    least(max(started_at)::date - min(started_at)::date + 1, $days) as days
from current_runs
where arm = 'production' and campaign_id is null and (agent in $agents or '*' in $agents)
