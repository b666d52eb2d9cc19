-- One row per day and agent: the runs in a trend, those that were picked outside it, and the gradings that
-- left no verdict. All of a run's verdicts share its day and agent, so the rows add up.
with runs as (
    select
        day, agent,
        bool_or(sample_percent is not null) as is_eval,
        bool_or(sample_percent is null) as is_picked,
        count(distinct judge) filter (sample_percent is not null and outcome = 'failed') as failed
    from production_verdicts
    inner join calendar on slot = slot_of(started_at, $start, $slot_seconds)
    where started_at >= $start and started_at < $stop
        and passes(agent, $agent) and passes(rubric, $rubric) and passes(judge, $judge)
    group by day, agent, run_id
)
select
    day, agent,
    count(*) filter (is_eval) as evals, count(*) filter (is_picked) as picked, sum(failed)::bigint as failed
from runs
group by day, agent
