-- One row per agent and rubric with scores in both the window and the one before it.
with notes as (
    select agent, rubric, string_agg(description, ' ' order by day, description) as note
    from changes
    group by agent, rubric
)
select
    agent, rubric, later.mean, earlier.mean as previous_mean,
    -- Sums of equal scores can differ in their last bit, which is no move.
    round(later.mean - earlier.mean, 12) + 0 as delta,
    later.n, earlier.n as previous_n,
    later.low, later.high, earlier.low as previous_low, earlier.high as previous_high, note,
    later.effective_n, later.spread, earlier.effective_n as previous_effective_n, earlier.spread as previous_spread
from (from means where is_current and n > 0) as later
inner join (from means where not is_current and n > 0) as earlier using (agent, rubric)
left join notes using (agent, rubric)
