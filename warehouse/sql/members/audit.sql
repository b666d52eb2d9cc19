-- One row per change that someone made, newest first.
select happened_at, actor, action, subject, detail
from stored_audit
where contains(lower(concat_ws(' ', actor, action, subject)), lower($search))
order by happened_at desc, action, subject
limit $limit offset $offset
