-- One row per wanted grading that no other job has claimed, batched or finished since the work was listed.
with rivals as (
    select run_id, judge, mode from live_claims anti join wanted using (grading_id)
    union all
    select run_id, judge, mode from stored_gradings where sequence > $seen_through
    union all
    select run_id, judge, if(purpose = 'pair', 'pair', 'single') from stored_batched_calls
)
select wanted.*, grading_id in (select grading_id from stored_open_gradings) as is_stored
from wanted
anti join rivals using (run_id, judge, mode)
anti join stored_deleted_runs using (run_id)
