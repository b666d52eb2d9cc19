-- One row per run to delete. A campaign's answer to a test that was made from such a run repeats its text.
with recursive chosen as (
    select run_id
    from current_runs
    where run_id in (select run_id from given) or session_id = $session or started_at < $before
    union
    select answers.run_id
    from chosen
    inner join stored_campaign_tests as tests on tests.source_run_id = chosen.run_id
    inner join stored_campaign_answers as answers using (campaign_id, position)
)
select run_id, agent, started_at, input_hash
from current_runs
semi join chosen using (run_id)
order by started_at, run_id
