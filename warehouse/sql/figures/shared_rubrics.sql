-- One row per agent and rubric that several judges scored on one day, and so perhaps on one run.
select distinct agent, rubric
from cells
where n > 0 and rate is not null
group by day, agent, rubric
having count(distinct judge) > 1
