-- One row per reviewer and rubric of a run, the latest first.
from human_grades where run_id = $run_id order by graded_at desc, reviewer
