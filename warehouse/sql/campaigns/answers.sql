-- One row per answer of a campaign, or only those to the test at one position.
select * exclude (campaign_id)
from stored_campaign_answers
where campaign_id = $campaign_id and passes(position, $position)
order by position, iteration
