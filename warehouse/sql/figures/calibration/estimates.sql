-- One row per judge and rubric with randomly drawn human grades: what people and the judge gave on those
-- runs, and the judge's mean over all the runs they were drawn from. Those are the sampled runs of the same
-- agents, from the first day with such a grade to the last. Each counts by the inverse of its rate.
with drawn as (
    from matched where random_score is not null and rate is not null
),
labelled as (
    select
        judge, rubric, count(*) as n, list(distinct agent order by agent) as agents,
        min(day) as first_day, max(day) as last_day, min(day_start) as since, max(day_stop) as until,
        sample_of(sum(1 / rate), sum(1 / rate ^ 2), sum(random_score / rate), sum(random_score ^ 2 / rate)) as people,
        sample_of(sum(1 / rate), sum(1 / rate ^ 2), sum(score / rate), sum(score ^ 2 / rate)) as judged,
        sum(score * random_score / rate) / sum(1 / rate) as products
    from drawn
    inner join calendar on slot = slot_of(started_at, $start, $slot_seconds)
    group by judge, rubric
),
scores as not materialized (
    select run_id, agent, started_at, judge, rubric, score, sample_percent as rate
    from trend_verdicts
    where started_at >= $start and started_at < $stop and score is not null
),
reach as (
    select judge, rubric, unnest(agents) as agent, since, until
    from labelled
),
population as (
    select judge, rubric, score, rate
    from scores
    inner join reach using (judge, rubric, agent)
    where started_at >= since and started_at < until
    union all
    select judge, null, min(score), max(rate)
    from scores
    inner join (from reach where rubric is null) using (judge, agent)
    where started_at >= since and started_at < until
    group by judge, run_id
),
overall as (
    select
        judge, rubric, count(*) as runs,
        sample_of(sum(1 / rate), sum(1 / rate ^ 2), sum(score / rate), sum(score ^ 2 / rate)) as judged
    from population
    group by judge, rubric
)
select
    labelled.judge, labelled.rubric, n, runs, agents, first_day, last_day,
    people.mean as people_mean, people.spread as people_spread, people.effective_n as people_effective_n,
    labelled.judged.mean as drawn_mean, labelled.judged.spread as drawn_spread,
    labelled.judged.effective_n as drawn_effective_n,
    products - people.mean * labelled.judged.mean as covariance,
    overall.judged.mean as judge_mean, overall.judged.spread as judge_spread,
    overall.judged.effective_n as judge_effective_n
from labelled
inner join overall on overall.judge = labelled.judge and overall.rubric is not distinct from labelled.rubric
order by labelled.judge, labelled.rubric
