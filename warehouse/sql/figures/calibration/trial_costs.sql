-- One row per side of a trial: its runs, those that it could not score, and its mean cost where known.
with by_run as (
    select side, run_id, count(score) = 0 as is_unscored, any_value(cost_usd) as cost_usd
    from outcomes
    group by side, run_id
)
select side as version, count(*) as runs, count(*) filter (is_unscored) as unscored, avg(cost_usd) as usd_per_run
from by_run
group by side
order by side
