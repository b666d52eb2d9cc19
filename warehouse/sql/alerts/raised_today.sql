-- One row per alert of this kind, about this judge, on the UTC day of `$now`.
select alert_id from alerts
where kind = $kind and judge is not distinct from $judge::text and fired_at >= date_trunc('day', $now)
