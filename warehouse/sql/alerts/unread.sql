-- One row: how many alerts a reader has not seen.
with seen as (
    select max(read_until) as read_until from stored_alert_reads where reader = $reader
)
select count(alert_id) as unread
from seen
left join alerts on read_until is null or fired_at > read_until
