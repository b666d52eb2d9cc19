-- One row per day and agent: the graded runs, those in a trend, those that were picked outside it, and the
-- gradings that left no verdict. All of a run's verdicts share its day and agent, so the rows add up.
with graded_runs as (
    select distinct
        day, agent, run_id, sample_percent is null as is_picked, if(outcome = 'failed', judge, null) as failed_judge
    from production_verdicts
    inner join calendar on slot = slot_of(started_at, $start, $slot_seconds)
    where started_at >= $start and started_at < $stop
        and passes(agent, $agent) and passes(rubric, $rubric) and passes(judge, $judge)
)
select
    day, agent,
    count(distinct run_id) as graded,
    count(distinct run_id) filter (not is_picked) as evals,
    count(distinct run_id) filter (is_picked) as picked,
    count(failed_judge) filter (not is_picked) as failed
from graded_runs
group by day, agent
