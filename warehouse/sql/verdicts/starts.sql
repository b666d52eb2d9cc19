-- One row per stored verdict that is about to be replaced, with the start time that it has now.
select row_id, started_at from stored_verdicts semi join corrected using (row_id)
