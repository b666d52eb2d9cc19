-- One row: the span of the start times that a run has had, within which everything about it is stored.
select min(started_at) as since, max(started_at) as until from stored_runs where run_id = $run_id
