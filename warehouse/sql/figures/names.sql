-- One row: the names that a filter can take. Campaigns have none of them.
with graded as (
    select distinct rubric, judge from stored_score_ranges
)
select
    (select list(distinct agent order by agent) from stored_runs where campaign_id is null) as agents,
    list(distinct rubric order by rubric) filter (rubric is not null) as rubrics,
    list(distinct judge order by judge) as judges
from graded
