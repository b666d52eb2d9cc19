-- One row per incoming verdict to store. Importing a score again adds nothing.
with sampled as (
    select run_id, judge, mode, max(sample_percent) as sample_percent
    from earlier
    where is_standing
    group by run_id, judge, mode
),
already_imported as (
    select placed.row_id
    from placed
    inner join earlier using (run_id, judge, mode, rubric)
    where placed.grading_id is null and earlier.grading_id is null
        and placed.score is not distinct from earlier.score
        and if(placed.has_own_time, placed.graded_at = earlier.graded_at, earlier.is_standing)
),
-- Of several undated scores for one rubric in one import, the last is meant.
overruled as (
    select row_id
    from placed
    where grading_id is null
    qualify row_id < max(row_id) over (partition by run_id, judge, mode, rubric, graded_at)
)
select
    -- A run that was once sampled stays in the trend when someone picks it for another grading.
    placed.* exclude (has_own_time)
    replace (greatest(placed.sample_percent, sampled.sample_percent) as sample_percent)
from placed
left join sampled using (run_id, judge, mode)
anti join already_imported using (row_id)
anti join overruled using (row_id)
