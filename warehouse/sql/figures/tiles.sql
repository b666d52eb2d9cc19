-- One row: the window's counts, and its lowest rubric. Rubrics are never averaged together.
with counts as (
    select
        coalesce(sum(n), 0)::bigint as verdicts,
        coalesce(sum(not_applicable), 0)::bigint as not_applicable,
        count(distinct agent) as agents,
        count(distinct judge) as judges
    from cells
    where is_current and rate is not null
),
run_totals as (
    select
        coalesce(sum(evals), 0)::bigint as evals,
        coalesce(sum(picked), 0)::bigint as picked,
        coalesce(sum(failed), 0)::bigint as failed
    from run_counts
),
weakest as (
    select rubric, mean, low, high from rubrics where mean is not null order by round(mean, 12), rubric limit 1
)
select
    evals, verdicts, failed, not_applicable, agents, judges,
    rubric as weakest_rubric, mean as weakest_mean, low as weakest_low, high as weakest_high, picked
from counts
cross join run_totals
left join weakest on true
