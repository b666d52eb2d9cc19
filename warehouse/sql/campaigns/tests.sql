-- One row per test of a campaign, or only the one named.
select * exclude (campaign_id)
from stored_campaign_tests
where campaign_id = $campaign_id and passes(test_id, $test_id)
order by position
