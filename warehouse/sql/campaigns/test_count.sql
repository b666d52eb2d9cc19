-- How many of a campaign's tests have a tag.
select count(*) as tests
from stored_campaign_tests
where campaign_id = $campaign_id and ($tag is null or list_contains(tags, $tag))
