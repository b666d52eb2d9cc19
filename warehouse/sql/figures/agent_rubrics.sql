-- One row per rubric on which the agent was ever scored in production.
select distinct rubric from stored_score_ranges where agent = $agent and lowest is not null order by rubric
