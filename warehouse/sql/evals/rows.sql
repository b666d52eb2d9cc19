-- One row per chosen run, with its verdicts, the lowest first. Joining on the start time skips other days.
with standing as (
    select *, min(score) over (partition by run_id) as lowest
    from standing_verdicts
    semi join chosen using (started_at, run_id)
    where mode = 'single' and passes(rubric, $rubric) and passes(judge, $judge)
),
verdicts as (
    select
        run_id,
        list(
            {judge: judge, rubric: rubric, outcome: outcome, score: score, value: value, unit: unit}
            order by score nulls last, rubric, judge
        ) as verdicts,
        bool_and(sample_percent is null) as is_picked,
        -- An imported score may have no reasons. Those of full marks cannot stand in for them.
        first(reasoning order by $prefers_failures and outcome = 'failed' desc, score nulls last, rubric, judge)
            filter (reasoning is not null and (score < 1 or outcome = 'failed' or lowest >= 1 or lowest is null))
            as reasoning
    from standing
    group by run_id
),
stars as (
    select run_id, arg_max(stars, graded_at) as stars
    from stored_human_grades
    semi join chosen using (run_id)
    group by run_id
)
select
    run_id, agent, started_at, status,
    if(verdicts[1].score is not null, verdicts[1].rubric, null) as rubric, verdicts[1].score as score,
    left(reasoning, $characters) as reasoning, left(input, $characters) as input,
    left(output, $characters) as output, left(error, $characters) as error,
    coalesce(verdicts, []) as verdicts, coalesce(is_picked, false) as is_picked, stars,
    arm, version, model, duration_ms, cost_usd, left(context, $characters) as context
from current_runs
inner join chosen using (started_at, run_id)
left join verdicts using (run_id)
left join stars using (run_id)
order by place
