-- One row per incoming reject that the lake lacks. One that is about a deleted run may quote it.
select distinct incoming.*
from incoming
anti join stored_rejects as known
    on known.file = incoming.file and known.line is not distinct from incoming.line and known.reason = incoming.reason
anti join stored_deleted_runs as deleted on deleted.run_id = incoming.run_id
