-- One row per test of a page and target: the lowest of the test's scoring graders, named.
with ranks as (
    select position, bool_or(is_failed) as has_failed, min(score) filter (not report_only) as lowest
    from results
    group by position
),
page as (
    select position, test_id, prompt, tags, if($worst_first, coalesce(if(has_failed, -1, lowest), 2), 0) as rank
    from stored_campaign_tests
    left join ranks using (position)
    where campaign_id = $campaign_id and ($tag is null or list_contains(tags, $tag))
    order by rank, position
    limit $limit offset $offset
),
means as (
    select
        target, position, grader, avg(score) filter (not report_only) as score,
        count(*) as answers, count(*) filter (is_failed) as unanswered
    from results
    semi join page using (position)
    group by target, position, grader
),
headlines as (
    select
        target, position, min(score) as score, arg_min(grader, (score, grader)) filter (score is not null) as grader,
        max(answers) as answers, max(unanswered) as unanswered
    from means
    group by target, position
)
select
    test_id, prompt, tags, target, grader, score,
    coalesce(answers, 0) as answers, coalesce(unanswered, 0) as unanswered
from page
cross join chosen_targets
left join headlines using (target, position)
order by rank, position, place
