-- One row per standing verdict of a run that moved, in the run's new place. A score that is imported
-- along with the move takes over the verdict that it would replace.
with scores as (
    select * from incoming qualify row_id = max(row_id) over (partition by run_id, judge, rubric)
)
select
    verdict.* replace (
        moved.agent as agent,
        moved.arm as arm,
        moved.campaign_id as campaign_id,
        moved.started_at as started_at,
        coalesce(scores.score, verdict.score) as score,
        coalesce(scores.reasoning, verdict.reasoning) as reasoning,
        coalesce(scores.graded_at, verdict.graded_at) as graded_at
    )
from standing_verdicts as verdict
inner join moved using (run_id)
left join scores
    on verdict.grading_id is null
    and scores.run_id = verdict.run_id and scores.judge = verdict.judge and scores.rubric = verdict.rubric
