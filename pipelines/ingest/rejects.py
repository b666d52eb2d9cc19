"""Stores the records that were not read."""

from collections.abc import Sequence
from typing import Any

from pipelines.ingest.parts import Reject
from pipelines.ingest.result import Rejected
from warehouse.change import Change
from warehouse.files import conform
from warehouse.tables.runs import REJECTS


def record_rejects(change: Change, rejects: Sequence[tuple[str, Reject]]) -> list[Rejected]:
    """Store each reject, by its file, unless the lake has it. Give them all, in order."""
    rows: list[dict[str, Any]] = [
        reject._asdict() | {"file": file, "rejected_at": change.now} for file, reject in rejects
    ]
    for row in rows:
        row["reason"] = row["reason"].encode(errors="replace").decode()
    if rows:
        change.append(REJECTS, change.snapshot.query("ingest/new_rejects", incoming=conform(REJECTS, rows)))
    rows.sort(key=lambda row: (row["file"], row["line"] or 0))
    return [Rejected(row["file"], row["line"], row["reason"]) for row in rows]
