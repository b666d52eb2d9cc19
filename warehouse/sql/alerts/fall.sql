-- One row: the mean and the span of a series' last `$n` scores up to `$until`.
select avg(score) as mean, count(*) as n, min(started_at) as first_run_at, max(started_at) as last_run_at
from (
    select score, started_at
    from trend_verdicts
    where agent = $agent and judge = $judge and rubric = $rubric and score is not null
        and judge_version is not distinct from $judge_version::text and sample_percent = $sample_percent
        and least(started_at, $now) <= $until
    order by started_at desc, hash(run_id) desc
    limit $n
)
