-- One row per current verdict. The score is null where the rubric did not apply.
select
    run_id, agent, arm, started_at, judge, rubric, score, points, max_points, reasoning,
    outcome, value, unit, method, mode, campaign_id, sample_percent, is_picked, judge_version, grading_id, graded_at
from standing_verdicts
where outcome <> 'failed'
