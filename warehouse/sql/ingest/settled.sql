-- One row per run that has been open for long enough, as it should now stand.
select
    * replace (
        settled_status as status,
        xor(content_hash, 1) as content_hash,
        $sequence as sequence,
        null::timestamptz as open_until,
        null::text as settled_status
    )
from current_runs
where open_until <= $now
