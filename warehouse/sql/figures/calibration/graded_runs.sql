-- One row per run to try a draft judge on: graded by people, for an agent that the judge serves.
-- The order is arbitrary but stable, so that drafts are tried on the same runs.
select run_id
from current_runs
where run_id in (select run_id from human_grades where stars is not null)
    and started_at >= $start and started_at < $stop and passes(agent, $agent)
    and (agent in (select agent from judged) or not exists (from judged))
order by hash(run_id), run_id
limit $limit
