-- One row per step of a run, numbered from 1.
with numbered as (
    select run_id, unnest(parsed) as step, generate_subscripts(parsed, 1) as position
    from (select run_id, steps::json::json[] as parsed from current_runs)
)
select
    run_id,
    position,
    step ->> 'kind' as kind,
    step ->> 'name' as name,
    step ->> 'input' as input,
    step ->> 'output' as output,
    step ->> 'error' as error,
    (step ->> 'started_at')::timestamptz as started_at,
    (step ->> 'duration_ms')::double as duration_ms,
    step ->> 'model' as model,
    (step ->> 'input_tokens')::bigint as input_tokens,
    (step ->> 'output_tokens')::bigint as output_tokens,
    (step ->> 'cost_usd')::double as cost_usd
from numbered
