"""Reads and writes each table's own Delta log."""

import time
from threading import Lock

from deltalake import CommitProperties, DeltaTable
from deltalake.exceptions import CommitFailedError, DeltaError
from deltalake.transaction import AddAction, RemoveAction

from warehouse.commits import Commit, TableState
from warehouse.location import Location
from warehouse.tables import all_tables

# Every reader replays the commits since the last checkpoint, so keep them few.
_TABLE_PROPERTIES = {"delta.checkpointInterval": "10"}


class DeltaLogs:
    """Only `publish` writes to a log, so commit by commit each table's version is known in advance."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._files: dict[str, tuple[int, dict[str, int]]] = {}
        self._published = 0
        self._lock = Lock()

    def open(self, table: str, version: int | None = None) -> DeltaTable:
        uri = f"{self._location.uri}/{table}"
        return DeltaTable(uri, version=version, storage_options=self._location.delta_options)

    def files(self, table: str, state: TableState | None) -> dict[str, int]:
        """Give the name and size of each of the table's files."""
        if state is None:
            return {}
        files = self._files_at(table, state.delta_version) | {file.name: file.size for file in state.added}
        for name in state.removed:
            del files[name]
        return files

    def publish(self, commit: Commit) -> None:
        """Bring each Delta log up to the commit. Safe to repeat, and to run in two processes at once."""
        with self._lock:
            if commit.number > self._published:
                for table, state in commit.tables.items():
                    if state.is_touched:
                        self._publish_table(table, state, is_data_change=state.changed_in == commit.number)
                self._published = commit.number

    def _files_at(self, table: str, version: int) -> dict[str, int]:
        if version == 0:  # The version that creates a table holds no files, and may not be written yet.
            return {}
        cached_version, files = self._files.get(table, (None, {}))
        if cached_version != version:
            actions = self.open(table, version).get_add_actions(flatten=True)
            files = dict(zip(actions["path"].to_pylist(), actions["size_bytes"].to_pylist(), strict=True))
            self._files[table] = version, files
        return files

    def _publish_table(self, table: str, state: TableState, *, is_data_change: bool) -> None:
        delta = self._create(table) if state.delta_version == 0 else self.open(table)
        if delta.version() > state.delta_version:
            return
        now = int(time.time() * 1000)
        actions: list[AddAction | RemoveAction] = [
            *(AddAction(file.name, file.size, {}, now, is_data_change, file.stats) for file in state.added),
            *(RemoveAction(name, is_data_change, deletion_timestamp=now) for name in state.removed),
        ]
        try:
            delta.create_write_transaction(
                actions,
                "append",
                all_tables()[table].schema,
                commit_properties=CommitProperties(max_commit_retries=0),
            )
        except CommitFailedError:
            if self.open(table).version() <= state.delta_version:
                raise

    def _create(self, table: str) -> DeltaTable:
        try:
            return DeltaTable.create(
                f"{self._location.uri}/{table}",
                all_tables()[table].schema,
                mode="ignore",
                configuration=_TABLE_PROPERTIES,
                storage_options=self._location.delta_options,
                commit_properties=CommitProperties(max_commit_retries=0),
            )
        except DeltaError:  # Another process created it at the same moment.
            return self.open(table)
