-- One row per alert, newest first.
select * from alerts
where ($agent::text is null or agent = $agent) and ($judge::text is null or judge = $judge)
order by fired_at desc, agent, judge, rubric, kind, alert_id
limit $limit
