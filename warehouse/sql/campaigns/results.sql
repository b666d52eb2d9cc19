-- One row per answer and grader. The outcome is the verdict's, or `unanswered` where the target failed
-- on a test that the grader might have scored, or `pending` where the answer is not graded yet.
with tests as (
    select position, graders
    from stored_campaign_tests
    where campaign_id = $campaign_id and ($tag is null or list_contains(tags, $tag))
),
verdicts_given as (
    select run_id, judge as grader, outcome, score, value, unit
    from standing_verdicts
    where campaign_id = $campaign_id
)
select
    target, position, iteration, is_failed, grader, report_only, score, value, unit,
    case
        when outcome is not null then outcome
        when not is_failed then 'pending'
        when list_contains(tests.graders, grader) then 'unanswered'
        else 'not_applicable'
    end as outcome
from stored_campaign_answers
inner join tests using (position)
cross join chosen_graders
left join verdicts_given using (run_id, grader)
where campaign_id = $campaign_id
