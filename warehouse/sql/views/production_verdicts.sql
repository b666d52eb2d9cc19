-- What a production figure may count: no candidate arm, campaign or pair verdict.
select * from standing_verdicts
where arm = 'production' and campaign_id is null and mode = 'single'
