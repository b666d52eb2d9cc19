-- One row per run that answers the same request as some of the asked ones, each of which gets its nearest 20.
with nearby as (
    select row_id, run_id, agent, arm, campaign_id, pair_id, input, started_at
    from current_runs
    where started_at between $first and $last and status = 'completed'
),
numbered as (
    select
        row_id, run_id, started_at,
        hash(agent, arm, campaign_id, if(campaign_id is null, null, pair_id), input) as request,
        row_number() over (partition by request order by started_at, run_id) as place
    from nearby
    where input is not null
),
neighbours as (
    select own.run_id, other.row_id
    from (select *, unnest(range(place - 20, place + 21)) as near from numbered semi join asked using (run_id)) as own
    inner join numbered as other on other.request = own.request and other.place = own.near
    where other.run_id <> own.run_id and other.started_at between own.started_at - $within and own.started_at + $within
    qualify row_number() over (partition by own.run_id order by abs(other.place - own.place), other.place) <= 20
)
select current_runs.*, iteration_of
from current_runs
inner join (select row_id, list(run_id) as iteration_of from neighbours group by row_id) using (row_id)
where started_at between $first and $last
order by started_at, run_id
