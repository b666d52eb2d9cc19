-- One row per run of a campaign, or only those of one test.
select * from current_runs where campaign_id = $campaign_id and passes(pair_id, $test_id)
