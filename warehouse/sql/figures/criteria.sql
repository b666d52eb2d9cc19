-- One row per judge, rubric and criterion, with its mean also in the points that it has now.
with scales as (
    select judge, rubric, criterion, arg_max(max_points, last_graded_at) as max_points
    from cells
    group by judge, rubric, criterion
)
select judge, rubric, criterion, mean, mean * max_points as mean_points, max_points, n, low, high, not_applicable
from means
inner join scales using (judge, rubric, criterion)
order by judge, rubric, criterion
