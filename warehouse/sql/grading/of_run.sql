-- One row per finished grading of a run, oldest first.
select judge, mode, rule, status, error, is_picked, finished_at
from stored_gradings
where run_id = $run_id
order by sequence
