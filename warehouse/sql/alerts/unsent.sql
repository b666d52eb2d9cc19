-- One row per alert and recipient that is still to be told, newest alert first.
select recipients.recipient, alerts.*
from alerts
cross join recipients
left join notices on notices.alert_id = alerts.alert_id and notices.recipient = recipients.recipient
where case
    when status is null then fired_at >= greatest(recipients.since, $oldest)
    else status = 'failed' or (status = 'sending' and happened_at < $abandoned_before)
end
order by recipients.recipient, fired_at desc, agent, judge, rubric, kind
