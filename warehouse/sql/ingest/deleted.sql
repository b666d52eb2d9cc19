-- One row per deleted run whose id, qualified or not, is among the given ones.
select run_id, input_hash
from stored_deleted_runs
where regexp_replace(run_id, '~[0-9a-f]{12}$', '') in (select regexp_replace(run_id, '~[0-9a-f]{12}$', '') from ids)
