"""Ends the traces and transcripts that have been quiet for long enough."""

from datetime import UTC, datetime

from warehouse.change import Change, new_row_ids
from warehouse.store import Store
from warehouse.tables.runs import REPLACED_RUNS, RUNS


def settle_runs(store: Store) -> int:
    """Give each run that was `running` only because it might grow its real status, and count them."""

    def decide(change: Change) -> int:
        rows = change.snapshot.query("ingest/settled", now=change.now, sequence=change.sequence)
        change.append(REPLACED_RUNS, rows.select(["row_id"]))
        change.append(RUNS, rows.set_column(0, "row_id", new_row_ids(len(rows))))
        return len(rows)

    return store.write(decide) if store.snapshot().rows("ingest/next_to_settle", now=datetime.now(UTC)) else 0
