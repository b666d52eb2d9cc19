-- One row per run among the latest behind a score or drift alert, worst first, with its current verdict.
with latest as (
    select run_id, agent, started_at, score, reasoning
    from production_verdicts
    where agent = $agent and judge = $judge and rubric = $rubric and score is not null
        and started_at between $first_run_at and $last_run_at
    order by started_at desc, sequence desc, row_id desc
    limit least($n, greatest($limit, 100))
)
select * from latest order by score, started_at desc, run_id limit $limit
