-- One row per start time among the doomed runs' verdicts. A run may have moved since it was chosen.
select distinct started_at from stored_verdicts semi join doomed using (run_id)
