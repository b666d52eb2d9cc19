-- One row per answer that another job paid for, of these runs or of all.
select key, answer
from stored_kept_answers
where job_id <> $job_id and ($run_ids::text[] is null or run_id in (select unnest($run_ids::text[])))
