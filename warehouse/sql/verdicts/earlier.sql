-- One row per stored verdict by the same judge on the same run as an incoming one, standing or not.
select
    row_id, started_at, grading_id, run_id, judge, mode, rubric, outcome, score, sample_percent, graded_at,
    row_id not in (select row_id from stored_replaced_verdicts) as is_standing
from stored_verdicts
-- The start time adds nothing to the key, but lets the scan skip other days.
semi join placed using (started_at, run_id, judge, mode)
