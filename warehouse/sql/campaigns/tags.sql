-- One row per tag in a campaign.
select distinct unnest(tags) as tag from stored_campaign_tests where campaign_id = $campaign_id order by tag
