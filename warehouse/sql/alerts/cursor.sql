-- One row: the `sequence` up to which verdicts have been checked.
select coalesce(max(sequence), 0) as sequence from stored_alert_cursor
