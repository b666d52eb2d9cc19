-- One row per run that a reviewer has yet to grade, in an order of their own that owes nothing to scores.
-- Runs in a trend are drawn, so that the grades can check it. Where there is none, any completed run is.
with judged as (
    select run_id
    from trend_verdicts
    where started_at >= $start and started_at < $stop and score is not null
        and passes(agent, $agent) and passes(rubric, $rubric) and passes(judge, $judge) and $is_judged
),
unjudged as (
    select run_id
    from current_runs
    where started_at >= $start and started_at < $stop and passes(agent, $agent)
        and arm = 'production' and campaign_id is null and status = 'completed' and not $is_judged
)
select run_id
from (from judged union from unjudged)
anti join (select run_id from stored_human_grades where reviewer = $reviewer) using (run_id)
order by hash(run_id, $reviewer), run_id
limit $limit
