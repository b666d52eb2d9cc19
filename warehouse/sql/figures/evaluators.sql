-- One row per judge and rubric with a grading in the window. Picked runs are counted, but enter no mean.
with graded as (
    select judge, rubric, coalesce(sum(n + not_applicable) filter (rate is null), 0)::bigint as picked
    from cells
    where is_current
    group by judge, rubric
),
firsts as (
    select judge, min(graded_at) as first_graded_at from stored_first_verdicts group by judge
)
select
    judge, rubric, coalesce(n, 0) as n, mean,
    coalesce(failed, 0) as failed, coalesce(not_applicable, 0) as not_applicable,
    first_graded_at, low, high, picked, coalesce(first_graded_at >= $start, false) as is_new
from graded
left join means using (judge, rubric)
left join firsts using (judge)
order by judge, rubric
