-- One row per input record that was not read.
select file, line, reason, min(rejected_at) as rejected_at
from stored_rejects
group by file, line, reason
