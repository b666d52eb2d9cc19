-- One row per run that shows the move most: among the first cause's runs, if those are what moved.
with cause as (
    select field, value from (from causes limit 1) where kind <> 'less common'
),
chosen as (
    select unnest(examples) as run_id
    from (from traits where field = '' or (field, value) in (from cause) order by field desc limit 1)
),
verdicts as (
    select run_id, started_at, judge, score, reasoning
    from trend_verdicts
    semi join chosen using (run_id)
    where started_at >= $start and started_at < $stop
        and agent = $agent and rubric = $rubric and passes(judge, $judge) and score is not null
    qualify row_number() over (partition by run_id order by $sign * score desc, judge) = 1
)
select verdicts.*, left(input, 200) as input
from verdicts
inner join current_runs using (started_at, run_id)
order by $sign * score desc, started_at desc, run_id
