-- One row per verdict that a run has ever had, the lowest first.
select
    grading_id, judge, judge_version, rubric, mode, outcome, score, points, max_points, value, unit,
    sample_percent, graded_at, method, reasoning, coalesce(criteria, []) as criteria,
    row_id not in (select row_id from stored_replaced_verdicts) as is_standing
from stored_verdicts
where run_id = $run_id and started_at between $since and $until
order by score nulls last, rubric, judge, graded_at
