-- One row per chosen verdict, with its reasons. Joining on the start time lets the scan skip other days.
with reasons as (
    select row_id, reasoning from stored_verdicts semi join chosen using (started_at, row_id)
)
select chosen.* exclude (row_id), reasoning
from chosen
inner join reasons using (row_id)
order by $sign * score, started_at desc, run_id
