-- One row per named run that was deleted.
select run_id from stored_deleted_runs semi join named using (run_id)
