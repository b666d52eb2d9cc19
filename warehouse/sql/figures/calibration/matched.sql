-- One row per run, judge and rubric that people graded too. Several people's stars are averaged.
-- Stars for a whole run meet the judge's lowest score for it: under the judge's rubric if it has only one
-- and nobody gave stars for that rubric itself, and else under no rubric.
with lone as (
    select judge, if(count(distinct rubric) = 1 and count(stars) = 0, min(rubric), null) as only_rubric
    from judged
    left join human_grades using (run_id, rubric)
    group by judge
),
lowest as (
    select judged.* replace (only_rubric as rubric)
    from judged
    inner join lone using (judge)
    qualify row_number() over (partition by run_id, judge order by score, judged.rubric) = 1
),
grades as (
    select judged.*, stars, note, is_random, false as is_whole_run
    from judged
    inner join human_grades using (run_id, rubric)
    union all
    select lowest.*, stars, note, is_random, true
    from lowest
    inner join (from human_grades where rubric is null) using (run_id)
)
select
    run_id, agent, started_at, judge, rubric, score, reasoning, rate,
    avg(stars) as stars, stars_as_score(avg(stars)) as other_score,
    stars_as_score(avg(stars) filter (is_random)) as random_score, bool_or(is_whole_run) as is_whole_run,
    string_agg(distinct note, ' ' order by note) as note
from grades
where stars is not null and passes(rubric, $rubric)
group by run_id, agent, started_at, judge, rubric, score, reasoning, rate
