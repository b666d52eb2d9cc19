-- One row per agent of a rule and rubric of its judges: the scores to expect in a week, and what they are like.
-- Without `runs_per_week` the volume is that of the window. A rubric with no history is taken as 80% passes.
with volumes as (
    select agent, count(*) as runs
    from current_runs
    where arm = 'production' and campaign_id is null and status = 'completed'
        and started_at >= $start and started_at < $stop and (agent in $agents or '*' in $agents)
    group by agent
),
weekly as (
    select
        agent,
        coalesce($runs_per_week::double * runs / sum(runs) over (), runs * 7 / $days) * $sample_percent / 100 as sampled
    from volumes
),
history as (
    select agent, rubric, mean, spread, n / (n + failed + not_applicable) as scored_share
    from means
    where judge in $judges and n >= 10
)
select
    agent, sampled, coalesce(mean, 0.8) as mean, coalesce(spread, 0.16) as spread,
    sampled * coalesce(scored_share, 1) as effective_n, history.mean is null as is_assumed,
    greatest((select count(distinct (agent, rubric)) from means), count(*) over ()) as movers
from weekly
left join history using (agent)
where sampled > 0
order by agent, rubric
