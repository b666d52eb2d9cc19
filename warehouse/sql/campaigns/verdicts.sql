-- One row per grader of each of the given answers.
select run_id, judge as grader, outcome, score, points, max_points, value, unit, method, reasoning, criteria, graded_at
from standing_verdicts
where campaign_id = $campaign_id and run_id in (select run_id from answers)
