-- One row per day: the mean of the first cause's runs if that is what moved, or else their share of all runs.
with cause as (
    select kind like 'got %' as has_moved, days from found limit 1
),
own as (
    select unnest(days, recursive := true) from cause
),
whole as (
    select unnest(days, recursive := true) from traits where field = ''
)
select day, unnest(
    if(
        has_moved,
        sample_of(own.weight, own.weight_squares, own.total, own.squares),
        sample_of(whole.weight, whole.weight_squares, coalesce(own.weight, 0), coalesce(own.weight, 0))
    )
)
from whole
left join own using (day)
cross join (select has_moved from cause)
where own.weight > 0 or not has_moved
order by day
