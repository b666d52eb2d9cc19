-- One row per judge whose earliest verdict is among the fresh ones.
with known as (
    select judge, min(graded_at) as graded_at from stored_first_verdicts group by judge
)
select judge, min(fresh.graded_at) as graded_at
from fresh
left join known using (judge)
where outcome <> 'failed' and (known.graded_at is null or fresh.graded_at < known.graded_at)
group by judge
