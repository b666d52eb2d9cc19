-- One row per answer that some job may still use.
select * from stored_kept_answers
anti join released using (key)
where kept_at > $now - interval 30 day
