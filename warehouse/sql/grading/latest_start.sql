-- One row: when the latest run of these agents started.
select max(started_at) as started_at
from stored_runs
where campaign_id is null and ('*' in $agents or agent in $agents)
