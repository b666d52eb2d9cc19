-- The latest state of one campaign.
select * from stored_campaign_states where campaign_id = $campaign_id order by sequence desc limit 1
