-- One row per campaign, in its latest recorded state.
select
    campaign_id, name, type, status, message, started_at, updated_at, targets, graders, grader_model,
    tests, iterations, tests * iterations * len(targets) as planned, data, cost_usd,
    is_gated, plan is null as is_imported, is_cancel_asked, job_id, fingerprint
from stored_campaigns
inner join stored_campaign_states using (campaign_id)
qualify row_number() over (partition by campaign_id order by sequence desc) = 1
