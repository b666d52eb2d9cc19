-- One row per run behind a score or drift alert, worst first, with its current verdict.
select run_id, agent, started_at, score, reasoning
from production_verdicts
where agent = $agent and judge = $judge and rubric = $rubric and score is not null
    and started_at between $first_run_at and $last_run_at
order by score, started_at desc, run_id
limit $limit
