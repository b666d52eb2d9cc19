-- One row per production run of some days that is among an agent's lowest on a rubric, or highest if
-- `sign` is -1. A run with several judges is ranked by its most extreme score.
select row_id, run_id, started_at, judge, rubric, score, is_picked
from production_verdicts
where agent = $agent and rubric = $rubric and passes(judge, $judge) and score is not null
    and date_trunc('day', started_at) in $days::timestamptz[]
qualify row_number() over (partition by run_id order by $sign * score, judge) = 1
order by $sign * score, started_at desc, run_id
limit $limit
