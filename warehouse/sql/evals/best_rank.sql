-- One row: a rank, as in `ranking`, that no production run between `start` and `before` can beat.
select coalesce(min(if($sort = 'worst', lowest, -highest)), 'infinity'::double) as rank
from stored_score_ranges
where utc_day(day) >= utc_day($start::timestamptz) and day < $before
    and passes(agent, $agent) and passes(rubric, $rubric) and passes(judge, $judge)
