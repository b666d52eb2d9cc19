-- One row if the agent has a run.
select agent from current_runs where agent = $agent limit 1
