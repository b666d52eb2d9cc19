-- One row per alert, newest first.
select * from alerts
where passes(agent, $agent::text) and passes(judge, $judge::text)
order by fired_at desc, agent, judge, rubric, kind, alert_id
limit $limit
