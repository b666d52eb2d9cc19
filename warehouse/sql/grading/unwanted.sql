-- One row per finished grading that must not be added: it is stored, its run is deleted, or a rival has graded it.
with later as (
    select grading_id, run_id, judge, mode, status from stored_gradings where sequence > $seen_through
),
fates as (
    select
        grading_id,
        grading_id in (select grading_id from later) as is_stored,
        run_id in (select run_id from stored_deleted_runs)
            or coalesce(paired_run_id in (select run_id from stored_deleted_runs), false) as is_deleted,
        not is_picked and rivals.run_id is not null as has_rival
    from finished
    left join (select distinct run_id, judge, mode from later where status = 'completed') as rivals
        using (run_id, judge, mode)
)
select grading_id, is_stored from fates where is_stored or is_deleted or has_rival
