-- One row per day with the most extreme score that it can hold, the most promising first.
select day, if($sign > 0, min(lowest), max(highest)) as score
from stored_score_ranges
where agent = $agent and rubric = $rubric and passes(judge, $judge) and lowest is not null
group by day
order by $sign * score, day desc
