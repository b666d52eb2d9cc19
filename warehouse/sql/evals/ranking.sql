-- One row per listed run, up to `limit` of them in the list's order, with the length of the whole list.
-- The table of runs is wide, so it is read only when the list depends on it.
with graded as (
    select
        run_id, any_value(started_at) as started_at, min(score) as score,
        bool_or(outcome = 'failed') as has_failure,
        bool_or($search is not null and regexp_matches(reasoning, $search)) as is_mentioned
    from standing_verdicts
    where started_at >= $start and started_at < $stop and campaign_id is null and mode = 'single'
        and passes(arm, $arm) and passes(agent, $agent) and passes(rubric, $rubric) and passes(judge, $judge)
    group by run_id
),
chosen_runs as (
    select
        run_id, started_at, duration_ms, cost_usd,
        $search is null or regexp_matches(run_id, $search) or regexp_matches(input, $search) or regexp_matches(output, $search)
            or regexp_matches(error, $search) or regexp_matches(session_id, $search) or regexp_matches(context, $search)
            or regexp_matches(steps, $search) as is_mentioned
    from current_runs
    where $reads_runs and started_at >= $start and started_at < $stop and campaign_id is null
        and passes(arm, $arm) and passes(agent, $agent)
        and case
            when $field is null then true
            when $field = 'tools' then list_contains(tools, $value)
            else $value = coalesce(
                case $field
                    when 'version' then version
                    when 'model' then model
                    when 'status' then status
                    when 'session_id' then session_id
                    when 'pair_id' then pair_id
                    else list_any_value(json_extract_string(context, $pointers::text[]))
                end,
                ''
            )
        end
),
listed as (
    select run_id, started_at, score, has_failure, null::double as duration_ms, null::double as cost_usd
    from graded
    where not $reads_runs
    union all
    select run_id, chosen_runs.started_at, score, has_failure, duration_ms, cost_usd
    from chosen_runs
    left join graded using (run_id)
    where chosen_runs.is_mentioned or graded.is_mentioned
),
shown as (
    select
        run_id, started_at,
        case $sort
            when 'worst' then score
            when 'best' then -score
            when 'slowest' then -duration_ms
            when 'costliest' then -cost_usd
            when 'oldest' then epoch_us(started_at)
        end as rank
    from listed
    where case $show
        when 'graded' then has_failure is not null
        when 'failed' then has_failure
        when 'ungraded' then has_failure is null
        else true
    end
)
select run_id, started_at, rank, (select count(*) from shown) as total
from shown
order by rank nulls last, started_at desc, run_id
limit $limit
