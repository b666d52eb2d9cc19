-- One row per grader, over the tests that it scored on both sides.
select
    grader, report_only, avg(before) as before, avg(after) as after, list(difference) as differences,
    count(*) filter (always_fell) as always_fell, count(*) filter (always_rose) as always_rose
from pairs
group by grader, report_only
order by report_only, avg(difference), grader
