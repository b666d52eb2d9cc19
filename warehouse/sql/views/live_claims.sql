-- One row per grading that a job has queued or is running.
select * from stored_open_gradings where job_id in (select job_id from stored_jobs)
