-- One row per test and grader with a score on both sides. Iterations are averaged first: they are not
-- independent. A test that was edited between the two campaigns has no pair.
with before as (
    select test_id, digest, prompt, scores.*
    from scores_before as scores
    inner join stored_campaign_tests using (position)
    where campaign_id = $before_id and target = $before_target
),
after as (
    select test_id, digest, scores.*
    from scores_after as scores
    inner join stored_campaign_tests using (position)
    where campaign_id = $after_id and target = $after_target
)
select
    test_id, prompt, grader, after.report_only,
    before.score as before, after.score as after, after.score - before.score as difference,
    after.highest < before.lowest as always_fell, after.lowest > before.highest as always_rose
from before
inner join after using (test_id, digest, grader)
order by difference, after.position, grader
