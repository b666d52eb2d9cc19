-- What a production figure may count.
select * from standing_verdicts where is_production(arm, campaign_id, mode)
