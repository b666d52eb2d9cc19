-- One row per agent and candidate arm with a run in the window: the whole days from its first run to its last.
with spans as (
    select agent, arm, timezone($tz, min(started_at))::date as first_day, timezone($tz, max(started_at))::date as last_day
    from current_runs
    where started_at >= $start and started_at < $stop
        and arm <> 'production' and campaign_id is null and passes(agent, $agent)
    group by agent, arm
)
select *, day_start(first_day, $tz) as since, day_start(last_day + 1, $tz) as until from spans
