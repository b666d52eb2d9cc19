-- One row: the highest sequence of a stored run.
select coalesce(max(sequence), 0) as sequence from stored_runs
