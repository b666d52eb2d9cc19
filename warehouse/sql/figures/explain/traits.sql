-- One row per trait that runs can have: its runs, the rest and all, from the day of the move and before it.
-- The trait with no field is that of every run.
with scored as (
    select
        run_id, started_at, day, figure.is_current,
        sum(weight) as weight, sum(weight * score) / sum(weight) as score
    from trend_verdicts as verdict
    inner join calendar on slot = slot_of(started_at, $start, $slot_seconds)
    inner join weights
        on weights.judge = verdict.judge and rate = sample_percent and figure.is_current = (day >= $began)
    where started_at >= $start and started_at < $stop
        and verdict.agent = $agent and rubric = $rubric and score is not null
    group by run_id, started_at, day, figure.is_current
    order by hash(run_id)
    limit $most_runs
),
described as materialized (
    select scored.*, version, model, tools, context
    from scored
    inner join current_runs as run using (run_id)
    where run.agent = $agent and run.started_at >= $start and run.started_at < $stop
),
leaves as (
    select run_id, 'context' || fullkey[2:] as field, atom ->> '$' as value, '[' in fullkey as is_listed
    from described, json_tree(context)
    where atom is not null
),
memberships as (
    select run_id, '' as field, '' as value from described
    union all
    select run_id, 'version', version from described where version is not null
    union all
    select run_id, 'model', model from described where model is not null
    union all
    select run_id, 'tool', unnest(tools) from described
    union all
    select run_id, field, value from leaves where not is_listed
    union all
    select distinct run_id, regexp_replace(field, '\[\d+\]', '', 'g'), value from leaves where is_listed
),
-- Ids and free text are traits of one run each, and explain nothing.
common as (
    select field, value
    from memberships
    group by field, value
    having count(*) >= 5 or field = ''
    order by count(*) desc, field, value
    limit $most_traits
),
sums as (
    select
        field, value, is_current, day, count(*) as n, min(day) as first_day,
        sum(weight) as weight, sum(weight * weight) as weight_squares,
        sum(weight * score) as total, sum(weight * score * score) as squares,
        arg_max(run_id, ($sign * score, started_at, run_id), $examples) as examples
    from memberships
    semi join common using (field, value)
    inner join described using (run_id)
    group by grouping sets ((field, value, is_current), (field, value, day))
),
series as (
    select field, value, list(struct_pack(day, weight, weight_squares, total, squares)) as days
    from sums
    where day is not null
    group by field, value
),
parts as (
    select
        common.field, common.value, whole.is_current, own.first_day, own.examples,
        coalesce(own.n, 0) as n, coalesce(own.weight, 0) / whole.weight as share,
        sample_of(own.weight, own.weight_squares, own.total, own.squares) as of_group,
        sample_of(
            if(own.n = whole.n, null, whole.weight - coalesce(own.weight, 0)),
            whole.weight_squares - coalesce(own.weight_squares, 0),
            whole.total - coalesce(own.total, 0), whole.squares - coalesce(own.squares, 0)
        ) as of_rest,
        sample_of(whole.weight, whole.weight_squares, whole.total, whole.squares) as of_whole
    from common
    cross join (from sums where field = '' and day is null) as whole
    left join sums as own
        on own.field = common.field and own.value = common.value and own.is_current = whole.is_current
),
sides as (
    select
        field, value, is_current, first_day, examples, n, share, unnest(of_group),
        of_rest.mean as rest_mean, of_rest.spread as rest_spread, of_rest.effective_n as rest_effective_n,
        of_whole.mean as whole_mean, of_whole.spread as whole_spread, of_whole.effective_n as whole_effective_n
    from parts
)
select
    later.* exclude (is_current) replace (least(earlier.first_day, later.first_day) as first_day),
    columns(earlier.* exclude (field, value, is_current, first_day, examples)) as 'previous_\0', days
from (from sides where is_current) as later
inner join (from sides where not is_current) as earlier on earlier.field = later.field and earlier.value = later.value
inner join series on series.field = later.field and series.value = later.value
order by later.field, later.value
