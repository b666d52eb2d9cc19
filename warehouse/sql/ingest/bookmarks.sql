-- One row per file and origin: how far it was last read. The oldest comes first.
select * exclude (sequence)
from stored_bookmarks
qualify row_number() over (partition by file, origin order by sequence desc, length desc) = 1
order by sequence, file
