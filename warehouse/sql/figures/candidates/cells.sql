-- One row per agent, candidate arm, rubric, judge, method, side and rate: sums of scores, or of differences.
-- The method is `head to head` (a pair rule), `paired` (each run scored alone) or `unpaired`.
with sampled as materialized (
    select run_id, agent, arm, started_at, judge, rubric, mode, outcome, score, sample_percent as rate
    from standing_verdicts
    semi join spans using (agent)
    where started_at >= $start and started_at < $stop and campaign_id is null and sample_percent is not null
        and passes(rubric, $rubric) and passes(judge, $judge)
),
-- A request that an arm answered several times counts once.
by_request as materialized (
    select agent, arm, rubric, judge, pair_id, avg(score) as score, max(rate) as rate, count(*) as runs
    from sampled
    inner join (
        select run_id, pair_id from current_runs
        where started_at >= $start and started_at < $stop and pair_id is not null
    ) using (run_id)
    where mode = 'single' and score is not null
    group by agent, arm, rubric, judge, pair_id
),
matched as (
    select
        agent, own.arm, rubric, judge, own.runs, own.rate * other.rate / 100 as rate,
        own.score as candidate, other.score as production
    from (from by_request where arm <> 'production') as own
    inner join (from by_request where arm = 'production') as other using (agent, rubric, judge, pair_id)
),
methods as (
    select agent, arm, rubric, judge, if(2 * any_value(matched_runs) >= count(score), 'paired', 'unpaired') as method
    from sampled
    left join (
        select agent, arm, rubric, judge, sum(runs) as matched_runs from matched group by agent, arm, rubric, judge
    ) using (agent, arm, rubric, judge)
    where mode = 'single' and arm <> 'production'
    group by agent, arm, rubric, judge
),
pairs as (
    select
        agent, arm, rubric, judge, method, rate, candidate, production,
        round(candidate - production, 12) as difference, false as is_flipped
    from matched
    inner join methods using (agent, arm, rubric, judge)
    where method = 'paired'
    union all
    select
        agent, arm, rubric, judge, 'head to head', sample_percent, candidate_score, production_score,
        if(preference = 'tie', 0, difference), is_flipped
    from pair_verdicts
    semi join spans using (agent, arm)
    where started_at >= $start and started_at < $stop and sample_percent is not null
        and passes(rubric, $rubric) and passes(judge, $judge)
),
observations as (
    select
        agent, arm, rubric, judge, method, rate, is_flipped,
        unnest(['candidate', 'production', 'difference']) as side, unnest([candidate, production, difference]) as value
    from pairs
    union all by name
    select agent, arm, rubric, judge, if(mode = 'pair', 'head to head', method) as method, rate, 'candidate' as side, score as value, outcome
    from sampled
    left join methods using (agent, arm, rubric, judge)
    where arm <> 'production' and (score is null or (mode = 'single' and method = 'unpaired'))
    union all by name
    select agent, methods.arm, rubric, judge, method, rate, 'production' as side, score as value
    from (from sampled where arm = 'production' and mode = 'single') as sampled
    inner join methods using (agent, rubric, judge)
    inner join (select agent, arm as own_arm, since, until from spans) using (agent)
    where method = 'unpaired' and own_arm = methods.arm and started_at >= since and started_at < until
)
select
    agent, arm, rubric, judge, method, side, rate,
    count(value) as n, coalesce(sum(value), 0) as total, coalesce(sum(value * value), 0) as squares,
    count(*) filter (outcome = 'failed') as failed,
    count(*) filter (outcome = 'not_applicable') as not_applicable,
    count(*) filter (value > 0) as above, count(*) filter (value < 0) as below,
    count(*) filter (is_flipped) as flipped, max(abs(value)) as largest
from observations
group by agent, arm, rubric, judge, method, side, rate
