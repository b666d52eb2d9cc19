-- One row per run, judge and rubric that people graded too. Several people's stars are averaged.
-- Stars for a whole run meet the judge's lowest score for it: under the judge's rubric if it has only one,
-- and else under no rubric.
with lone as (
    select judge, if(count(distinct rubric) = 1, min(rubric), null) as only_rubric from judged group by judge
),
lowest as (
    select judged.* replace (only_rubric as rubric)
    from judged
    inner join lone using (judge)
    qualify row_number() over (partition by run_id, judge order by score, judged.rubric) = 1
),
grades as (
    select judged.*, stars, note, is_random
    from judged
    inner join human_grades using (run_id, rubric)
    union all
    select lowest.*, stars, note, is_random
    from lowest
    inner join (from human_grades where rubric is null) using (run_id)
)
select
    run_id, agent, started_at, judge, rubric, score, reasoning, rate,
    avg(stars) as stars, stars_as_score(avg(stars)) as other_score,
    stars_as_score(avg(stars) filter (is_random)) as random_score,
    string_agg(distinct note, ' ' order by note) as note
from grades
where stars is not null and passes(rubric, $rubric)
group by run_id, agent, started_at, judge, rubric, score, reasoning, rate
