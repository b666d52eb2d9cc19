-- One row per wanted key that a stored run has.
select distinct log_key from stored_runs semi join wanted using (log_key)
