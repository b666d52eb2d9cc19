-- One row per agent and candidate arm with a run in the window: the whole days from its first run to its last.
select
    agent, arm, min(day) as first_day, max(day) as last_day, min(day_start) as since, max(day_stop) as until
from current_runs
inner join calendar on slot = slot_of(started_at, $start, $slot_seconds)
where started_at >= $start and started_at < $stop
    and arm <> 'production' and campaign_id is null and passes(agent, $agent)
group by agent, arm
