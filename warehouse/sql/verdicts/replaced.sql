-- One row per verdict, stored or fresh, that another now stands in for. A real verdict outranks a
-- failure, then the later one wins. A grading replaces all of its judge's rubrics; an import only its own.
with rivals as (
    select
        row_id, started_at, grading_id, run_id, judge, mode, rubric,
        (outcome <> 'failed', graded_at, false, row_id) as rank
    from earlier
    where is_standing
    union all
    select
        row_id, started_at, grading_id, run_id, judge, mode, rubric,
        (outcome <> 'failed', graded_at, true, row_id) as rank
    from fresh
)
select distinct loser.row_id, loser.started_at
from rivals as loser
inner join rivals as winner using (run_id, judge, mode)
where winner.rank > loser.rank
    and if(winner.grading_id is null, winner.rubric = loser.rubric, winner.grading_id is distinct from loser.grading_id)
