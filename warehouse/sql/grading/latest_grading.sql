-- One row: the sequence of the latest finished grading.
select coalesce(max(sequence), 0) as sequence from stored_gradings
