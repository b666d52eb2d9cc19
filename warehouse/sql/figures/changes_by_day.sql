-- One row per day of the window on which the way of measuring changed.
select day, array_to_string(list_sort(list(distinct description)), ' ') as description
from changes
where day >= $first_day
group by day
order by day
