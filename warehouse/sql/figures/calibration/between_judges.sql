-- One row per run and rubric that two judges scored. A judge that the figures are narrowed to comes first.
with scores as not materialized (
    select run_id, agent, started_at, judge, rubric, score
    from standing_verdicts
    where mode = 'single' and campaign_id is null and score is not null
        and started_at >= $start and started_at < $stop and passes(agent, $agent) and passes(rubric, $rubric)
),
shared as materialized (
    from scores
    semi join (
        select agent, rubric from stored_score_ranges group by agent, rubric having min(judge) < max(judge)
    ) using (agent, rubric)
)
select run_id, one.judge, other.judge as other_judge, rubric, one.score, other.score as other_score
from shared as one
inner join shared as other using (run_id, rubric)
where one.judge <> other.judge and if($judge is null, one.judge < other.judge, one.judge = $judge)
-- The latest of so many runs settle the matter.
qualify row_number() over (partition by one.judge, other.judge, rubric order by one.started_at desc, run_id) <= 100000
