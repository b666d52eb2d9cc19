-- One row per judge and criterion: the share of its points that it earned on each side of the move, and
-- its part of the move. Where every verdict has criteria, the parts add up to the move.
with totals as (
    select figure.is_current, sum(n * weight) as total_weight from weights group by figure.is_current
),
items as (
    select
        verdict.judge, figure.is_current, weight, unnest(criteria) as item,
        list_sum([each.max_points for each in criteria if each.points is not null]) as rubric_points
    from trend_verdicts as verdict
    inner join calendar on slot = slot_of(started_at, $start, $slot_seconds)
    inner join weights
        on weights.judge = verdict.judge and rate = sample_percent and figure.is_current = (day >= $began)
    where started_at >= $start and started_at < $stop
        and verdict.agent = $agent and rubric = $rubric and score is not null
),
named as (
    select
        judge, item.name,
        criterion_or_other(item.name, count(*), count(*) over siblings, sum(count(*)) over siblings) as criterion
    from items
    group by judge, item.name
    window siblings as (partition by judge)
),
sides as (
    select
        judge, criterion, is_current, count(*) as n,
        sum(weight * item.points / item.max_points) / sum(weight) as mean,
        sum(weight * (item.points - item.max_points) / rubric_points / total_weight) as lost
    from (select *, item.name from items)
    inner join named using (judge, name)
    inner join totals using (is_current)
    where item.points is not null and item.max_points > 0
    group by judge, criterion, is_current
)
select
    judge, criterion, earlier.mean as previous_mean, later.mean,
    round(coalesce(later.lost, 0) - coalesce(earlier.lost, 0), 12) + 0 as explained,
    coalesce(earlier.n, 0) as previous_n, coalesce(later.n, 0) as n
from (from sides where is_current) as later
full join (from sides where not is_current) as earlier using (judge, criterion)
order by $sign * explained desc, judge, criterion
