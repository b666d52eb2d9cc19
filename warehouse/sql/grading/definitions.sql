-- One row per revision of a judge, rule or setting, oldest first.
select kind, name, body, revision, version, is_retired, sequence, saved_at, saved_by
from stored_definitions
order by revision, saved_at, name
