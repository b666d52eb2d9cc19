"""What one write does to the lake."""

import getpass
import json
import os
from collections import defaultdict
from collections.abc import Iterable
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from warehouse.commits import Commit, TableState
from warehouse.files import DataFile, Rows, stage
from warehouse.snapshot import Snapshot
from warehouse.tables import INTEGER, Table, all_tables
from warehouse.tables.people import AUDIT

ACTOR: ContextVar[str | None] = ContextVar("actor", default=None)
"""Who the audit log names. The app sets it to the person who is logged in."""


def current_actor() -> str:
    try:
        return ACTOR.get() or getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"


def new_row_ids(count: int) -> pa.Array:
    """Give ids that count up from a random start: unique with no coordination, and cheap to store."""
    first = int.from_bytes(os.urandom(8)) >> 2
    return pa.arange(first, first + count).cast(INTEGER)


class Change:
    """Collects files for one commit. Queries on `snapshot` do not see them."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.now = datetime.now(UTC)
        self.sequence = snapshot.commit.number + 1
        """Higher than that of every write which this one could see. Unlike `now`, it needs no clock."""
        self.added: dict[str, list[DataFile]] = defaultdict(list)
        self._removed: dict[str, list[str]] = defaultdict(list)
        self._changed: set[str] = set()

    def __bool__(self) -> bool:
        return any(self.added.values()) or any(self._removed.values())

    def append(self, table: Table, rows: Rows) -> None:
        if len(rows):
            self.add_files(table, [stage(self.snapshot.location, table, rows)])

    def add_files(self, table: Table, files: Iterable[DataFile]) -> None:
        """Add files from `warehouse.files.stage`."""
        self.swap_files(table, (), files, is_data_change=True)

    def replace(self, table: Table, rows: Rows) -> None:
        """Make these the table's only rows. For small tables of state."""
        self.swap_files(table, self.snapshot.files(table), (), is_data_change=True)
        self.append(table, rows)

    def swap_files(
        self, table: Table, old: Iterable[str], new: Iterable[DataFile], *, is_data_change: bool
    ) -> None:
        old, new = list(old), list(new)
        self._removed[table.name] += old
        self.added[table.name] += new
        if is_data_change and (old or new):
            self._changed.add(table.name)

    def audit(self, action: str, subject: str, **detail: Any) -> None:
        text = json.dumps(detail, default=str, ensure_ascii=False)
        row = {"happened_at": self.now, "actor": current_actor(), "action": action, "subject": subject}
        self.append(AUDIT, [row | {"detail": text}])

    def holds_after(self, later: Snapshot) -> bool:
        """Say whether all that this change read, and each file that it removes, is still as it was."""
        before, after = self.snapshot.commit, later.commit
        if any(before.changed_in(name) != after.changed_in(name) for name in self.snapshot.tables_read):
            return False
        removed = ((all_tables()[table], names) for table, names in self._removed.items() if names)
        return all(set(names) <= later.files(table).keys() for table, names in removed)

    def commit_after(self, previous: Commit) -> Commit:
        number = previous.number + 1
        tables = {}
        for name in previous.tables.keys() | {name for name, files in self.added.items() if files}:
            state = previous.tables.get(name, TableState(0, 0))
            tables[name] = TableState(
                delta_version=state.delta_version + state.is_touched,
                changed_in=number if name in self._changed else state.changed_in,
                added=tuple(self.added.get(name, ())),
                removed=tuple(self._removed.get(name, ())),
            )
        return Commit(number, tables)
