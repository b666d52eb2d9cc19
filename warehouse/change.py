"""What one write does to the lake."""

import getpass
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from datetime import UTC, date, datetime
from typing import Any

import pyarrow as pa

from warehouse.commits import Commit, TableState
from warehouse.errors import StorageError
from warehouse.files import GRACE, DataFile, Rows, stage, swapped
from warehouse.snapshot import Snapshot
from warehouse.tables import INTEGER, Table, all_tables
from warehouse.tables.people import AUDIT

_FEW_FILES = 16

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
        self.outdated_days: set[date] = set()
        """The UTC days whose sums `warehouse.daily_sums` must make again."""
        self._removed: dict[str, list[str]] = defaultdict(list)
        self._changed: set[str] = set()
        self._own_paths: list[str] = []

    def __bool__(self) -> bool:
        return any(self.added.values()) or any(self._removed.values())

    def append(self, table: Table, rows: Rows) -> None:
        if len(rows):
            self.swap_files(table, (), stage(self.snapshot.location, table, rows))

    def add_files(self, table: Table, files: Iterable[DataFile]) -> None:
        """Add files that `warehouse.files.stage` wrote earlier. They stay if the change is decided again."""
        for file in files:
            self.added[table.name].append(file)
            self._changed.add(table.name)

    def replace(self, table: Table, rows: Rows) -> None:
        """Make these the table's only rows. For small tables of state."""
        self.swap_files(table, list(self.snapshot.files(table)), None)
        self.append(table, rows)

    def swap_files(
        self, table: Table, old: Sequence[str], new: DataFile | None, *, is_data_change: bool = True
    ) -> None:
        """Remove files, and add one that was staged for this change alone."""
        self._removed[table.name] += old
        if new:
            self.added[table.name].append(new)
            self._own_paths.append(f"{table.name}/{new.name}")
        if is_data_change and (old or new):
            self._changed.add(table.name)

    def alters(self, table: Table) -> bool:
        return table.name in self._changed

    def mark_changed(self, table: Table) -> None:
        """Have the commit count as the table's latest change, even if no row differs."""
        self._changed.add(table.name)

    def preview(self) -> Snapshot:
        """Give the lake as it will be with this change. The change depends on what is read from it."""
        return self.snapshot.with_files(self.added, self._removed)

    def discard(self) -> None:
        """Remove the files of a change that will not be committed."""
        if self._own_paths:
            with self.snapshot.location.plain_errors("tidy"):
                self.snapshot.location.remove(self._own_paths)

    def audit(self, action: str, subject: str, **detail: Any) -> None:
        text = json.dumps(detail, default=str, ensure_ascii=False)
        row = {"happened_at": self.now, "actor": current_actor(), "action": action, "subject": subject}
        self.append(AUDIT, [row | {"detail": text}])

    def holds_after(self, later: Snapshot) -> bool:
        """Say whether all that this change read, and each file that it removes, is still as it was."""
        before, after = self.snapshot.commit, later.commit
        if any(before.changed_in(name) != after.changed_in(name) for name in self.snapshot.tables_read):
            return False
        return all(later.holds(all_tables()[table], names) for table, names in self._removed.items() if names)

    def commit_after(self, head: Snapshot) -> Commit:
        previous = head.commit
        written = (file.written_at for files in self.added.values() for file in files)
        if datetime.now(UTC) - min(written, default=self.now) > GRACE * 0.8:
            raise StorageError(
                "This write took so long that its files may have been tidied away. Run it again."
            )
        number = previous.number + 1
        tables = {}
        for name in previous.tables.keys() | self._changed:
            state = previous.tables.get(name, TableState(0, 0))
            is_touched = self.added.get(name) or self._removed.get(name)
            tables[name] = TableState(
                delta_version=state.final_version,
                changed_in=number if name in self._changed else state.changed_in,
                added=tuple(self.added.get(name, ())),
                removed=tuple(self._removed.get(name, ())),
                files=self._few_files(head, all_tables()[name]) if is_touched else state.files,
            )
        return Commit(number, tables)

    def _few_files(self, head: Snapshot, table: Table) -> tuple[DataFile, ...] | None:
        files = swapped(head.files(table), self._removed.get(table.name, ()), self.added.get(table.name, ()))
        return tuple(files.values()) if len(files) <= _FEW_FILES else None
