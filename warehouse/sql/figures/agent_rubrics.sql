-- One row per rubric on which the agent was ever scored in production.
select distinct rubric from production_verdicts where agent = $agent and score is not null order by rubric
