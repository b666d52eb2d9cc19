-- One row per judge: the production runs of the window that it graded, picked ones included.
with graded as (
    select
        judge, bool_or(outcome <> 'failed') as is_completed, bool_or(is_picked) as is_picked,
        max(sample_percent) as rate
    from production_verdicts
    where started_at >= $start and started_at < $stop
        and passes(agent, $agent) and passes(rubric, $rubric) and passes(judge, $judge)
    group by judge, run_id
)
select
    judge, count(*) as graded,
    count(*) filter (is_completed) as completed,
    count(*) filter (not is_completed) as failed,
    count(*) filter (is_picked) as picked,
    min(rate) as lowest_rate, max(rate) as highest_rate
from graded
group by judge
order by judge
