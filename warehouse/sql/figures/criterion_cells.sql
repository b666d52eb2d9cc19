-- One row per judge, rubric, criterion, agent and rate: sums of the share of its points that it earned.
with items as (
    select agent, judge, rubric, sample_percent as rate, graded_at, unnest(criteria) as item
    from trend_verdicts
    where started_at >= $start and started_at < $stop
        and passes(agent, $agent) and passes(rubric, $rubric) and passes(judge, $judge)
),
named as (
    select
        judge, rubric, item.name,
        criterion_or_other(item.name, count(*), count(*) over siblings, sum(count(*)) over siblings) as criterion
    from items
    group by judge, rubric, item.name
    window siblings as (partition by judge, rubric)
),
shares as (
    select *, item.name, item.points / nullif(item.max_points, 0) as share from items
)
select
    judge, rubric, criterion, agent, rate,
    count(share) as n, coalesce(sum(share), 0) as total, coalesce(sum(share * share), 0) as squares,
    0 as failed, count(*) - count(share) as not_applicable,
    arg_max(item.max_points, graded_at) as max_points, max(graded_at) as last_graded_at
from shares
inner join named using (judge, rubric, name)
group by judge, rubric, criterion, agent, rate
