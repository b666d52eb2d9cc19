-- One row per day, agent, judge and rubric that the fresh verdicts are the first of, or take to a new extreme.
with ranges as (
    select
        true as is_fresh, date_trunc('day', started_at) as day, agent, judge, rubric,
        if(is_production(arm, campaign_id, mode), score, null) as lowest, lowest as highest
    from fresh
    where campaign_id is null
    union all by name
    select false as is_fresh, * from stored_score_ranges
)
select day, agent, judge, rubric, min(lowest) as lowest, max(highest) as highest
from ranges
group by day, agent, judge, rubric
having bool_and(is_fresh)
    or min(ranges.lowest) is distinct from min(ranges.lowest) filter (not is_fresh)
    or max(ranges.highest) is distinct from max(ranges.highest) filter (not is_fresh)
