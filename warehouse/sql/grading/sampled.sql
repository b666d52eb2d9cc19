-- One row per run and judge in the sample, graded or not.
select row_id, paired_row_id, started_at, 0 as attempt, spans
from ({covered})
order by started_at, row_id
