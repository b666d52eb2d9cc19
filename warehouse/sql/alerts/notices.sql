-- One row per recipient of an alert.
select recipient, status, happened_at from notices where alert_id = $alert_id order by recipient
