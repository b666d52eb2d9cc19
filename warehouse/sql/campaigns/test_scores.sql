-- One row per target, test and grader that has a score or an unanswered iteration, which earns no points.
select
    target, position, grader, report_only,
    round(avg(coalesce(score, 0)), 12) as score, min(coalesce(score, 0)) as lowest, max(coalesce(score, 0)) as highest
from results
where outcome in ('scored', 'unanswered')
group by target, position, grader, report_only
