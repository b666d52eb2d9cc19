-- One row: how many runs were stored between two sequences.
select count(*) as runs from stored_runs where sequence > $after and sequence <= $through
