-- One campaign's plan, without its tests.
select plan from stored_campaigns where campaign_id = $campaign_id
