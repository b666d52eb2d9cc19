-- One row per wanted production run, which may have started at any time.
select * from current_runs where row_id in (select row_id from wanted)
