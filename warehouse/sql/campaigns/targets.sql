-- One row per target: its test score, its decision path, and how many answers it gave.
with scores as (
    select target, min(earned) as low, max(earned) as high
    from grader_figures
    where not report_only
    group by target
),
decisions as (
    select target, bool_and(coalesce(score, 0) = 1) as is_right
    from results
    where grader in ('routing', 'tool_selection') and outcome in ('scored', 'failed', 'unanswered')
    group by target, position
),
paths as (
    select target, avg(is_right::int) as decision_path from decisions group by target
),
answers as (
    select target, count(*) filter (not is_failed) as answered, count(*) filter (is_failed) as unanswered
    from results
    where grader = (select min(grader) from results)
    group by target
)
select target, low, high, decision_path, coalesce(answered, 0) as answered, coalesce(unanswered, 0) as unanswered
from chosen_targets
left join scores using (target)
left join paths using (target)
left join answers using (target)
order by place
