-- One row per verdict, stored or fresh, that another now stands in for. A real verdict outranks a
-- failure, then the later one wins. A grading replaces all of its judge's rubrics; an import only its own.
with rivals as (
    select
        row_id, started_at, grading_id, run_id, judge, mode, rubric, is_fresh,
        (outcome <> 'failed', graded_at, is_fresh, row_id) as rank
    from (
        select *, false as is_fresh from earlier where is_standing
        union all by name
        select *, true as is_fresh from fresh
    )
)
select distinct loser.row_id, loser.started_at
from rivals as loser
inner join rivals as winner using (run_id, judge, mode)
-- Two stored verdicts were compared when the later one came. Their ids do not tell which that was.
where (winner.is_fresh or loser.is_fresh) and winner.rank > loser.rank
    and if(winner.grading_id is null, winner.rubric = loser.rubric, winner.grading_id is distinct from loser.grading_id)
