-- One row if any run has been open for long enough.
select row_id from current_runs where open_until <= $now limit 1
