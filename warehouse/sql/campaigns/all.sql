-- One row per campaign, newest first, with its number of answers and the span in which they started.
with answered as (
    select campaign_id, count(*) as answers, min(started_at) as first_answer_at, max(started_at) as last_answer_at
    from stored_campaign_answers
    where passes(campaign_id, $campaign_id)
    group by campaign_id
)
select campaigns.*, coalesce(answers, 0) as answers, first_answer_at, last_answer_at
from campaigns
left join answered using (campaign_id)
where passes(campaign_id, $campaign_id)
order by started_at desc, campaign_id
