-- One row per chosen run, with the beginning of its input. Joining on the start time skips other days.
select run_id, left(input, 300) as input from current_runs semi join chosen using (started_at, run_id)
