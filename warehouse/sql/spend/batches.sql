-- One row per request that waits in a provider's batch.
from stored_batched_calls order by submitted_at, submission
