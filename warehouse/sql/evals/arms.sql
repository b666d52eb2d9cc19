-- One row per arm with a run, production aside.
select distinct arm from stored_runs where arm <> 'production' and campaign_id is null order by arm
