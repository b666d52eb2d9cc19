-- One row per watched series: its window now, and at the latest moment that it crossed below the threshold.
with scored as not materialized (
    select
        watched.*, row_id, sequence, score, started_at,
        100 / coalesce(sample_percent, 100) as weight,  -- A picked run stands only for itself.
        least(started_at, graded_at) as happened_at  -- A run with a wrong clock must not stay the latest.
    from production_verdicts
    inner join watched using (agent, judge, rubric)
    where score is not null and started_at >= $earliest
),
-- A series that is new to the watch may have a long history, of which only the end matters.
first_bounds as (
    select agent, judge, rubric, max(happened_at, $kept)[$kept] as first_since
    from scored
    where since is null and size is not null and happened_at <= checked_until
    group by agent, judge, rubric
),
-- A window of all verdicts is one step. Any other moves on by one verdict at a step.
steps as (
    select
        agent, judge, rubric, below, size, was_below, checked_until, if(size is null, null, row_id) as step,
        sum(weight * score) as total, sum(weight) as weight, count(*) as n, max(sequence) as sequence,
        min(started_at) as first_at, max(started_at) as last_at, max(happened_at) as happened_at
    from scored
    left join first_bounds using (agent, judge, rubric)
    where scored.happened_at >= coalesce(since, first_since, $earliest::timestamptz)
    group by agent, judge, rubric, below, size, was_below, checked_until, step
),
windows as (
    select
        agent, judge, rubric, below, size, was_below, checked_until, sequence, happened_at,
        sum(total) over latest / sum(weight) over latest as mean,
        (sum(n) over latest)::bigint as n,
        min(first_at) over latest as first_run_at,
        max(last_at) over latest as last_run_at,
        lag(happened_at, $kept - 1) over in_order as since,
        row_number() over in_order as place,
        count(*) over (partition by agent, judge, rubric) as places
    from steps
    window
        in_order as (partition by agent, judge, rubric order by happened_at, last_at, sequence, step),
        latest as (in_order rows between coalesce(size, 1) - 1 preceding and current row)
),
judged as (
    select
        *,
        {'mean': mean, 'n': n, 'first_run_at': first_run_at, 'last_run_at': last_run_at} as figures,
        -- A window that is not full yet is below only if perfect scores could not lift it.
        -- Rounding keeps a mean that equals the threshold from falling under it.
        case
            when round(mean - below, 9) >= 0 then false
            when round(1 - (1 - mean) * n / coalesce(size, n) - below, 9) < 0 then true
        end as is_below
    from windows
    -- A backfill or a regrade changes the latest window, but does not replay the past.
    where place = places or (happened_at, sequence) > (checked_until, $checked)
),
compared as (
    select
        *,
        coalesce(lag(is_below ignore nulls) over (partition by agent, judge, rubric order by place), was_below)
            as was_just_below
    from judged
)
select
    agent, judge, rubric, below,
    arg_max(coalesce(is_below, was_just_below), place) as is_below,
    max(since) as since,
    max(happened_at) as latest_at,
    arg_max(figures, place) as latest,
    arg_max(figures, place) filter (is_below and not was_just_below) as crossing
from compared
group by agent, judge, rubric, below
order by agent, judge, rubric
