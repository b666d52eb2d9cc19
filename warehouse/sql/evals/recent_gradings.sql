-- One row per grading of a run in the window, the latest run first, with no prompt or reply.
select
    run_id, agent, started_at, judge, status, error, judge_version, rule, sample_percent, is_picked,
    duration_ms, calls, cost_usd, finished_at
from gradings
where passes(judge, $judge) and campaign_id is null and passes(agent, $agent) and passes(status, $status)
    and started_at >= $start and started_at < $stop
order by started_at desc, run_id, finished_at desc
limit $limit offset $offset
