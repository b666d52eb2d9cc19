-- One row per series that a score alert watches.
select * from stored_score_watches
