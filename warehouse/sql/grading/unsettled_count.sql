-- One row: how many runs were stored after a sequence.
select count(*) as runs from stored_runs where sequence > $after
