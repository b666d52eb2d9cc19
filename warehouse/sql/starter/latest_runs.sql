-- One row per run among each agent's latest completed ones.
with chosen as (
    select row_id
    from current_runs
    where arm = 'production' and campaign_id is null and status = 'completed'
    order by row_number() over (partition by agent order by started_at desc, run_id), agent
    limit $limit
)
select * from current_runs semi join chosen using (row_id)
