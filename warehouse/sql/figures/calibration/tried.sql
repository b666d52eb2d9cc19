-- One row per score of the `current` version or the `draft`, like those of `judged`, on runs that both scored.
select
    run_id, null::text as agent, null::timestamptz as started_at, side as judge, rubric, score,
    null::text as reasoning, null::double as rate
from outcomes
where score is not null
qualify count(distinct side) over (partition by run_id) = 2
