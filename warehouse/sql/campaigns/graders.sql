-- One row per target and grader. `mean` is over real scores. `earned` also counts each answer that the
-- target failed to give, as no points, so that failing a hard test cannot raise the test score.
with counted as (
    select
        target, grader,
        avg(score) as mean, min(score) as lowest, max(score) as highest, sum(score) as total,
        count(score) as scored,
        count(value) as measured,
        count(*) filter (outcome = 'not_applicable') as not_applicable,
        count(*) filter (outcome in ('failed', 'unanswered')) as failed,
        count(*) filter (outcome = 'unanswered') as unanswered,
        count(*) filter (outcome = 'pending') as pending,
        avg(value) as mean_value, min(value) as lowest_value, max(value) as highest_value, any_value(unit) as unit
    from results
    group by target, grader
)
select
    target, grader as name, round(mean, 12) as mean,
    coalesce(scored, 0) as scored,
    coalesce(not_applicable, 0) as not_applicable,
    coalesce(failed, 0) as failed,
    report_only,
    coalesce(unanswered, 0) as unanswered,
    coalesce(pending, 0) as pending,
    coalesce(measured, 0) as measured,
    lowest, highest, mean_value, lowest_value, highest_value, unit,
    -- A grader that expects nothing of a test and scored none would probably not have applied.
    if(scored > 0 or needs_expectation, round(coalesce(total, 0) / nullif(scored + unanswered, 0), 12), null) as earned
from chosen_targets
cross join chosen_graders
left join counted using (target, grader)
order by chosen_targets.place, chosen_graders.place
