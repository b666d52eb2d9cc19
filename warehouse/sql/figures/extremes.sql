-- One row per production run among an agent's lowest ever on a rubric, or highest if `sign` is -1.
-- Of equal scores the latest comes first. A run with several judges is ranked by its most extreme score.
with verdicts as (
    select row_id, run_id, started_at, judge, rubric, score, is_picked
    from production_verdicts
    where agent = $agent and rubric = $rubric and passes(judge, $judge) and score is not null
    order by $sign * score, started_at desc, run_id, judge
    limit $most_verdicts
)
select *
from verdicts
qualify row_number() over (partition by run_id order by $sign * score, judge) = 1
order by $sign * score, started_at desc, run_id
limit $limit
