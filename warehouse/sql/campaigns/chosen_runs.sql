-- One row per run whose id is given.
select * from current_runs where run_id in (select run_id from given)
