-- What a campaign's calls cost: null if a price is unknown. A call that got no answer has no tokens.
select if(bool_or(cost_usd is null and input_tokens is not null), null, coalesce(sum(cost_usd), 0)) as cost_usd
from stored_calls
where campaign_id = $campaign_id
