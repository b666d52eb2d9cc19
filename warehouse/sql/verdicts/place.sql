-- One row per incoming verdict of a known run, with that run's place in the figures.
select
    incoming.* replace (
        run.agent as agent,
        run.arm as arm,
        run.campaign_id as campaign_id,
        run.started_at as started_at,
        coalesce(incoming.mode, 'single') as mode,
        coalesce(incoming.is_picked, false) as is_picked,
        coalesce(incoming.graded_at, $now) as graded_at
    ),
    incoming.graded_at is not null as has_own_time
from incoming
inner join their_runs as run using (run_id)
