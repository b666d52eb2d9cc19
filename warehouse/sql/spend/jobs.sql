-- One row per job that has not ended or been cleared away.
from stored_jobs order by started_at, job_id
