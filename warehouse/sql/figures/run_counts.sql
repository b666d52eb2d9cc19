-- One row: the runs in a trend, those that were picked outside it, and the gradings that left no verdict.
select
    count(distinct run_id) filter (sample_percent is not null) as evals,
    count(distinct run_id) filter (sample_percent is null) as picked,
    count(distinct (run_id, judge)) filter (sample_percent is not null and outcome = 'failed') as failed
from production_verdicts
where started_at >= $start and started_at < $stop
    and passes(agent, $agent) and passes(rubric, $rubric) and passes(judge, $judge)
