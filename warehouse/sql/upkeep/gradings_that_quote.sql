-- One row per pair grading of another run whose prompt held a doomed run.
select grading_id from stored_gradings where paired_run_id in (select run_id from doomed)
