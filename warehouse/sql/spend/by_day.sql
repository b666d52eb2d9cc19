-- One row per group. A run falls on the day that it started, and a grading or a call on the day that it was made.
-- `$by` lists the columns to group by; the others are null.
with items as (
    select agent, null::text as judge, day, count(*) as runs
    from current_runs
    inner join calendar on slot = slot_of(started_at, $start, $slot_seconds)
    where started_at >= $start and started_at < $stop
    group by all
    union all by name
    select agent, judge, day, count(*) as gradings
    from stored_gradings
    inner join calendar on slot = slot_of(finished_at, $start, $slot_seconds)
    where status = 'completed' and finished_at >= $start and finished_at < $stop
    group by all
    union all by name
    select
        agent, judge, day, count(*) as calls,
        sum(input_tokens) as input_tokens, sum(output_tokens) as output_tokens, sum(cost_usd) as cost_usd,
        count(*) filter (cost_usd is null) as unpriced_calls
    from stored_calls
    inner join calendar on slot = slot_of(called_at, $start, $slot_seconds)
    where called_at >= $start and called_at < $stop and purpose <> 'abandoned'
    group by all
),
totals as (
    select
        if('agent' in $by::text[], agent, null) as agent_key,
        if('judge' in $by::text[], judge, null) as judge_key,
        if('day' in $by::text[], day, null) as day_key,
        coalesce(sum(runs), 0)::bigint as runs, coalesce(sum(gradings), 0)::bigint as gradings,
        coalesce(sum(calls), 0)::bigint as calls,
        coalesce(sum(input_tokens), 0)::bigint as input_tokens,
        coalesce(sum(output_tokens), 0)::bigint as output_tokens,
        sum(cost_usd) as known_usd, coalesce(sum(unpriced_calls), 0)::bigint as unpriced_calls
    from items
    where passes(agent, $agent::text) and passes(judge, $judge::text)
    group by grouping sets ((agent_key, judge_key, day_key), ())
    having (grouping(agent_key) = 1) = (len($by::text[]) = 0)
)
select
    agent_key as agent, judge_key as judge, day_key as day, runs, gradings, runs + gradings as billable_runs,
    calls, input_tokens, output_tokens, if(calls = 0, 0, known_usd) as cost_usd, unpriced_calls
from totals
order by day, agent, judge nulls first
