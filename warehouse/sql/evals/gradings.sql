-- One row per grading of a run, the latest first.
from gradings
where run_id = $run_id and (started_at between $since and $until or started_at is null)
order by coalesce(finished_at, queued_at) desc, grading_id
