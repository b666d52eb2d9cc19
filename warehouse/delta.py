"""Reads and writes each table's own Delta log."""

import json
from datetime import UTC, datetime, timedelta
from threading import Lock
from typing import Any

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable
from deltalake.exceptions import CommitFailedError, DeltaError
from deltalake.transaction import AddAction, RemoveAction

from warehouse.commits import Commit, TableState
from warehouse.files import DataFile, swapped
from warehouse.location import Location
from warehouse.tables import Table, all_tables

_TABLE_PROPERTIES = {
    # Every reader replays the commits since the last checkpoint, so keep them few.
    "delta.checkpointInterval": "10",
    "delta.deletedFileRetentionDuration": "interval 2 hours",
    "delta.enableExpiredLogCleanup": "false",  # `warehouse.sweep` does it, sparing what snapshots need.
}
_NO_RETRY = CommitProperties(max_commit_retries=0)


class DeltaLogs:
    """Only `publish` writes to a log, so commit by commit each table's version is known in advance."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._files: dict[tuple[datetime | None, str], tuple[int, dict[str, DataFile]]] = {}
        self._published: Commit | None = None
        self._lock = Lock()

    def open(self, table: Table, version: int | None = None) -> DeltaTable:
        uri = f"{self._location.uri}/{table.name}"
        return DeltaTable(uri, version=version, storage_options=self._location.delta_options)

    def files(self, table: Table, state: TableState | None) -> dict[str, DataFile]:
        """Give the table's files by name."""
        if state is None:
            return {}
        if state.files is not None:
            return {file.name: file for file in state.files}
        key = (self._location.created_at, table.name)
        known_version, files = self._files.get(key, (0, {}))
        if known_version != state.final_version:
            if known_version != state.delta_version:
                files = self._files_at(table, state.delta_version)
            files = swapped(files, state.removed, state.added)
            self._files[key] = state.final_version, files
        return files

    def publish(self, commit: Commit) -> None:
        """Bring each Delta log up to the commit. Safe to repeat, and to run in two processes at once."""
        with self._lock:
            if commit != self._published:
                for name, state in commit.tables.items():
                    if state.is_touched:
                        is_data_change = state.changed_in == commit.number
                        self._publish_table(all_tables()[name], state, is_data_change=is_data_change)
                self._published = commit

    def _files_at(self, table: Table, version: int) -> dict[str, DataFile]:
        if version == 0:  # The version that creates a table holds no files, and may not be written yet.
            return {}
        with self._location.plain_errors("read"):
            actions = pa.table(self.open(table, version).get_add_actions(flatten=True)).to_pylist()
        return {action["path"]: _file_of(table, action) for action in actions}

    def _publish_table(self, table: Table, state: TableState, *, is_data_change: bool) -> None:
        delta = self._create(table) if state.delta_version == 0 else self.open(table)
        if delta.version() >= state.final_version:
            return
        now = _milliseconds(datetime.now(UTC))
        actions: list[AddAction | RemoveAction] = [
            *(_add_action(table, file, is_data_change) for file in state.added),
            *(RemoveAction(name, is_data_change, deletion_timestamp=now) for name in state.removed),
        ]
        try:
            delta.create_write_transaction(actions, "append", table.schema, commit_properties=_NO_RETRY)
        except CommitFailedError:
            if self.open(table).version() < state.final_version:
                raise

    def _create(self, table: Table) -> DeltaTable:
        try:
            return DeltaTable.create(
                f"{self._location.uri}/{table.name}",
                table.schema,
                mode="ignore",
                configuration=_TABLE_PROPERTIES,
                storage_options=self._location.delta_options,
                commit_properties=_NO_RETRY,
            )
        except DeltaError:  # Another process created it at the same moment.
            return self.open(table)


def _add_action(table: Table, file: DataFile, is_data_change: bool) -> AddAction:
    # Only counts and times: the log outlives deleted rows, so it must hold none of their text.
    stats: dict[str, Any] = {"numRecords": file.rows}
    if file.earliest and file.latest:
        # Delta keeps milliseconds, so round outwards.
        latest = file.latest + timedelta(milliseconds=1)
        stats["minValues"] = {table.time_column: file.earliest.isoformat(timespec="milliseconds")}
        stats["maxValues"] = {table.time_column: latest.isoformat(timespec="milliseconds")}
    return AddAction(
        file.name, file.size, {}, _milliseconds(file.written_at), is_data_change, json.dumps(stats)
    )


def _file_of(table: Table, action: dict[str, Any]) -> DataFile:
    return DataFile(
        name=action["path"],
        size=action["size_bytes"],
        rows=action["num_records"],
        written_at=datetime.fromtimestamp(action["modification_time"] / 1000, UTC),
        earliest=action.get(f"min.{table.time_column}"),
        latest=action.get(f"max.{table.time_column}"),
    )


def _milliseconds(time: datetime) -> int:
    return int(time.timestamp() * 1000)
