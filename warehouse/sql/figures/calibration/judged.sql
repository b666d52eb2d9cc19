-- One row per standing score of a run that people graded.
select
    run_id, agent, started_at, judge, judge_version, grading_id, rubric, score, reasoning,
    -- Only a run in the trend can stand for the others.
    if(arm = 'production' and campaign_id is null, sample_percent, null) as rate
from standing_verdicts
where run_id in (select run_id from stored_human_grades) and mode = 'single' and score is not null
    and started_at >= $start and started_at < $stop and passes(agent, $agent) and passes(judge, $judge)
