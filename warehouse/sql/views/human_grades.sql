-- One row per run, reviewer and rubric: that person's latest grade.
select run_id, reviewer, stars, rubric, note, bool_or(is_random) over same_grade as is_random, graded_at
from stored_human_grades
window same_grade as (partition by run_id, reviewer, rubric)
qualify row_number() over (same_grade order by graded_at desc) = 1
