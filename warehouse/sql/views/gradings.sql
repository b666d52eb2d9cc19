-- One row per grading, history included: queued, running, completed or failed.
select
    grading_id, run_id, agent, started_at, judge, judge_version, rule, sample_percent, status, error,
    input_tokens, output_tokens, cost_usd, calls, model, duration_ms, queued_at, finished_at,
    mode, paired_run_id, campaign_id, is_picked, is_shortened, prompt, reply, analysis
from (
    from stored_gradings
    union all by name
    from live_claims
    union all by name
    select
        min(key) as grading_id, run_id, paired_run_id, agent, judge, 'queued' as status,
        if(purpose = 'pair', 'pair', 'single') as mode, min(submitted_at) as queued_at
    from stored_batched_calls
    anti join live_claims using (run_id, judge)
    group by run_id, paired_run_id, agent, judge, purpose
)
