-- One row: a run, in its latest state.
from current_runs where run_id = $run_id and started_at between $since and $until
