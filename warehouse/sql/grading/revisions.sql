-- One row per revision of a judge or rule, newest first.
select revision, version, body, is_retired, saved_at, saved_by
from stored_definitions
where kind = $kind and name = $name
order by revision desc
