-- One row per test of the first campaign that the second lacks, or has in another form.
select test_id
from (from stored_campaign_tests where campaign_id = $before_id)
anti join (from stored_campaign_tests where campaign_id = $after_id) using (test_id, digest)
order by position
