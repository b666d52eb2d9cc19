-- One row per rubric, in the order in which the lake first saw them. Those of campaigns alone come last.
select rubric
from stored_verdicts
where rubric is not null
group by rubric
order by min(sequence) filter (campaign_id is null) nulls last, min(sequence), rubric
