"""What was deleted, so that ingesting the same logs does not bring it back."""

from warehouse.tables import INTEGER, TEXT, TIME, Table, columns

DELETED_RUNS = Table("deleted_runs", columns(run_id=TEXT, input_hash=INTEGER, deleted_at=TIME))
