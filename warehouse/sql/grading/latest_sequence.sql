-- One row: the sequence of the latest run that a rule could match.
select coalesce(max(sequence), 0) as sequence from stored_runs where campaign_id is null
