-- One row per alert and recipient: how the latest attempt to tell them stands.
select alert_id, recipient, status, happened_at
from stored_notices
qualify row_number() over (partition by alert_id, recipient order by sequence desc) = 1
