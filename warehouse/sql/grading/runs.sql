-- One row per wanted run. The span of time lets the scan skip the other days.
select * from current_runs
where started_at between $first and $last and row_id in (select row_id from wanted)
