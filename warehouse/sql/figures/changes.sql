-- One row per change in how an agent's rubric was measured, over the window and the one before it.
with scored as (
    from cells where n > 0 and rate is not null
),
versions as (
    select
        agent, rubric, judge, day, coalesce(judge_version, '') as version,
        lag(coalesce(judge_version, '')) over (
            partition by agent, rubric, judge order by last_started_at, judge_version
        ) as previous_version
    from scored
),
new_versions as (
    select distinct min(day) as day, agent, rubric, judge
    from versions
    where version <> previous_version
    group by agent, rubric, judge, previous_version, version
),
volumes as (
    select
        agent, rubric, judge, min(day) as first_day, max(day) as last_day,
        sum(if(is_current, n, 0)) as n, sum(if(is_current, 0, n)) as previous_n
    from scored
    group by agent, rubric, judge
),
shares as (
    select
        *,
        n / nullif(sum(n) over mover, 0) as share,
        previous_n / nullif(sum(previous_n) over mover, 0) as previous_share,
        sqrt(1 / sum(n) over mover + 1 / sum(previous_n) over mover) as two_standard_errors
    from volumes
    window mover as (partition by agent, rubric)
),
-- A judge that came or went is the cause of every other's change of share.
new_mixes as (
    select *
    from shares
    where share is not null and previous_share is not null
        and (least(n, previous_n) = 0 or abs(share - previous_share) >= greatest(0.1, two_standard_errors))
    qualify least(n, previous_n) = 0
        or row_number() over (
            partition by agent, rubric order by least(n, previous_n) > 0, share - previous_share desc, judge
        ) = 1
),
-- An edit covers the runs ingested after it, so it shows from the first day that was graded after it.
edited_days as (
    select
        rule, saved_at, agent, rubric, day, last_graded_at > saved_at as is_after,
        max(day) filter (first_graded_at < saved_at) over (partition by rule, saved_at, agent, rubric) as last_before
    from scored
    inner join rule_edits on judge in judges and (agent in agents or '*' in agents)
),
new_rules as (
    select rule, agent, rubric, coalesce(min(day) filter (day >= last_before), min(day)) as day
    from edited_days
    where is_after and last_before is not null
    group by rule, saved_at, agent, rubric
),
changes as (
    select
        day, agent, rubric, 'judge version' as kind,
        format('The judge "{}" changed version on {}.', judge, day) as description
    from new_versions
    union
    select day, agent, rubric, 'rule', format('The filters or instructions of the rule "{}" changed on {}.', rule, day)
    from new_rules
    union all
    select
        case when previous_n = 0 then first_day when n = 0 then last_day + 1 else $first_day end,
        agent, rubric, 'judge mix',
        format(
            'The mix of judges changed: "{}" gave {:.0f}% of the scores, and {:.0f}% before.',
            judge, 100 * share, 100 * previous_share
        )
    from new_mixes
)
select * from changes order by day, agent, rubric, description
