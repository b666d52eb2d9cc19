-- One row: how many production runs there are, when, and how many of them are in the window.
select
    count(*) as runs,
    count(*) filter (started_at >= $start and started_at < $stop) as runs_in_window,
    min(started_at) as first_started_at,
    max(started_at) as last_started_at
from current_runs
where arm = 'production' and campaign_id is null and passes(agent, $agent)
