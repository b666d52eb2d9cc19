-- One row per criterion of a current verdict. The points are null where it did not apply.
select
    run_id, agent, arm, started_at, judge, rubric,
    item.name as criterion, item.status, item.points, item.max_points, item.reasoning, item.evidence,
    mode, campaign_id, grading_id
from (select *, unnest(criteria) as item from standing_verdicts)
