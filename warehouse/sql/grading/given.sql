-- One row per named run and judge. The judge's place in the list is its assignment.
with judges as (
    select unnest($judges::text[]) as judge, unnest(range(len($judges::text[]))) as assignment
),
history as (
    select run_id, judge, count(*) as attempt, bool_or(status = 'completed') as is_graded
    from stored_gradings
    semi join named using (run_id)
    group by run_id, judge
)
select
    row_id, null::bigint as paired_row_id, started_at, coalesce(attempt, 0) as attempt, assignment,
    coalesce(is_graded, false) as is_graded
from (select row_id, run_id, started_at from current_runs semi join named using (run_id))
cross join judges
left join history using (run_id, judge)
order by started_at, row_id, assignment
