-- One row per alert that fired.
select
    alert_id, fired_at, kind, agent, judge, rubric, mean, threshold, previous_mean, n,
    first_run_at, last_run_at, message
from stored_alerts
