-- One row per agent, judge and rubric with a verdict, or a failure, that has not been checked.
select
    agent, judge, rubric, count(score) as scored, count(*) filter (outcome = 'failed') as failed,
    min(started_at) as first_run_at, max(started_at) as last_run_at
from stored_verdicts
where sequence > $checked and campaign_id is null
group by agent, judge, rubric
order by agent, judge, rubric
