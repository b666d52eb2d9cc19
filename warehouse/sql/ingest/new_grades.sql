-- One row per incoming human grade to store. Of several undated ones by a reviewer, the last is meant.
with meant as (
    select * replace (coalesce(is_random, false) as is_random)
    from incoming
    qualify position = max(position) over (partition by run_id, reviewer, rubric, graded_at)
),
known as (
    select *, graded_at = max(graded_at) over (partition by run_id, reviewer, rubric) as is_standing
    from stored_human_grades
    semi join incoming using (run_id)
)
select meant.* exclude (position) replace (coalesce(meant.graded_at, $now) as graded_at)
from meant
anti join known
    on known.run_id = meant.run_id
    and known.reviewer = meant.reviewer
    and known.rubric is not distinct from meant.rubric
    and known.stars is not distinct from meant.stars
    and known.note is not distinct from meant.note
    and known.is_random >= meant.is_random
    and coalesce(known.graded_at = meant.graded_at, known.is_standing or $is_logged)
