-- One row: whether a lake holds runs of its own, and the day on which it first got any.
select
    count(*) filter (campaign_id is null and (context ->> 'synthetic') is null) as real_runs,
    min(ingested_at)::date as first_day
from current_runs
