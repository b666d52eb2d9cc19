-- One row per incoming score that `moved_verdicts` did not take in.
select *
from incoming
anti join (
    select run_id, judge, rubric from standing_verdicts semi join moved using (run_id) where grading_id is null
) using (run_id, judge, rubric)
