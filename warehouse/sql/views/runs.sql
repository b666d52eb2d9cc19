-- One row per run, in its latest state.
select
    run_id, agent, started_at, duration_ms, status, input, output, error, model, version, session_id, arm,
    pair_id, input_tokens, output_tokens, cost_usd,
    context::json as context, expected::json as expected, steps::json as steps,
    step_count, tool_calls, tools, ttft_ms, outcome::json as outcome, campaign_id,
    is_time_assumed, ingested_at, file, format
from current_runs
