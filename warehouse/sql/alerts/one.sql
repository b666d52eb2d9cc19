-- One row: the alert with this id.
select * from alerts where alert_id = $alert_id
