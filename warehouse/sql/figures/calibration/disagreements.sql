-- One row per run on which a judge and people are furthest apart, by more than one star.
select run_id, agent, started_at, judge, rubric, score, stars, score - other_score as gap, reasoning, note
from matched
where abs(gap) > 0.25 + 1e-9
order by abs(gap) desc, started_at desc, run_id, judge, rubric
limit $limit
