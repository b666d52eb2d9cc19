-- One row per day, agent, judge version, rubric and sample rate: the sums from which every mean is
-- derived. The rate is null for runs that were only picked.
with sums as (
    select
        day, agent, judge, judge_version, rubric, sample_percent as rate,
        count(score) as n,
        coalesce(sum(score), 0) as total,
        coalesce(sum(score * score), 0) as squares,
        count(*) filter (outcome = 'failed') as failed,
        count(*) filter (outcome = 'not_applicable') as not_applicable,
        max(started_at) as last_started_at,
        min(graded_at) as first_graded_at,
        max(graded_at) as last_graded_at
    from production_verdicts
    inner join calendar on slot = slot_of(started_at, $start, $slot_seconds)
    where started_at >= $start and started_at < $stop
        and passes(agent, $agent) and passes(rubric, $rubric) and passes(judge, $judge)
    group by day, agent, judge, judge_version, rubric, sample_percent
)
select *, day >= $first_day as is_current from sums
