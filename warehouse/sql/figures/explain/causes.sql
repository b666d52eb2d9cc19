-- One row per cause to show, in the order found. Other values of a field that only mirror its best are left out.
with ranked as (
    select *, row_number() over () as place from found
)
select
    field, value, kind, explained, previous_mean, mean, previous_share, share, previous_n, n,
    previous_rest_mean, rest_mean, first_day
from ranked
qualify kind = first(kind) over (partition by field order by place)
order by place
limit 4
