-- One row per version or model that is no cause, but first appeared when the move may have begun.
select field, value, first_day
from traits
anti join causes using (field, value)
where field in ('version', 'model') and first_day between $earliest and $latest
order by first_day, field, value
