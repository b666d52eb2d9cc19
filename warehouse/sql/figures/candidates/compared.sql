-- One row per agent, candidate arm, rubric, judge and method: both sides, and their difference where paired.
with preferences as (
    select
        agent, arm, rubric, judge, method, max(largest) as largest,
        sum(above)::bigint as wins, sum(n - above - below)::bigint as ties, sum(below)::bigint as losses,
        if(method = 'head to head', sum(flipped) / sum(n), null) as flip_rate
    from cells
    where side = 'difference'
    group by agent, arm, rubric, judge, method
)
select
    agent, arm, rubric, judge, method, own.mean, other.mean as production_mean,
    own.n, coalesce(other.n, 0) as production_n, wins, ties, losses, flip_rate, own.failed, own.not_applicable,
    own.spread, own.effective_n, other.spread as production_spread, other.effective_n as production_effective_n,
    gap.mean as difference_mean, gap.spread as difference_spread, gap.effective_n as difference_effective_n, largest
from (from moments where side = 'candidate') as own
left join (from moments where side = 'production') as other using (agent, arm, rubric, judge, method)
left join (from moments where side = 'difference') as gap using (agent, arm, rubric, judge, method)
left join preferences using (agent, arm, rubric, judge, method)
where own.n + own.failed + own.not_applicable > 0
order by agent, arm, rubric, judge, method
