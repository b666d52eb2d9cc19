"""One lake: snapshots to read, and all-or-nothing writes."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import TypeVar

import duckdb

from warehouse import commits, compaction, daily_sums, engine, format_version, sweep
from warehouse.change import Change
from warehouse.commits import Commit
from warehouse.delta import DeltaLogs
from warehouse.errors import LakeNotFoundError, StorageError
from warehouse.location import Location
from warehouse.snapshot import Snapshot
from warehouse.tables import all_tables

T = TypeVar("T")

_COMMITS_PER_SWEEP = 100


class Store:
    """Safe to share between threads, and to send to another process."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.location = Location(path)
        self.logs = DeltaLogs(self.location)
        self._has_tried_writing = False

    def __reduce__(self) -> tuple[type["Store"], tuple[str]]:
        return Store, (self.location.uri,)

    def exists(self) -> bool:
        try:
            format_version.check(self.location)
        except LakeNotFoundError:
            return False
        return True

    def create(self) -> None:
        """Create the lake, unless it is there, and make sure that it can be written to safely."""
        if not self.exists() or not (self._has_tried_writing or self.location.folder):
            format_version.create(self.location)
            self._has_tried_writing = True

    def connect(self) -> duckdb.DuckDBPyConnection:
        """Open a database of its own that can read this lake."""
        connection = engine.connect()
        self.location.attach(connection)
        connection.execute(engine.read_sql("macros"))
        return connection

    def snapshot(self, connection: duckdb.DuckDBPyConnection | None = None) -> Snapshot:
        format_version.check(self.location)
        commit = commits.latest(self.location)
        return Snapshot(self.location, self.logs, commit, connection or self._database.cursor())

    def write(self, decide: Callable[[Change], T]) -> T:
        """Commit what `decide` adds to the change, to every table or to none, and give its result.

        Writes act as if they ran one after another: when another writer changes a table that `decide`
        read through `change.snapshot`, it runs again. So it must do nothing that cannot be repeated.
        """
        self.create()
        while True:
            change = Change(self.snapshot())
            try:
                result = decide(change)
                daily_sums.refresh(change)
            except Exception:
                with suppress(StorageError):
                    change.discard()
                raise
            if not change:
                return result
            if commit := self._commit(change):
                self._keep_up(commit)
                return result
            change.discard()

    def sweep(self, *, has_readers: bool = True) -> int:
        """Remove what nobody can still need, and give the number of data files removed."""
        head = commits.latest(self.location)
        with self.location.plain_errors("clean"):
            self.logs.publish(head)
            sweep.sweep_commits(self.location)
            tables = [all_tables()[name] for name, state in head.tables.items() if state.final_version]
            return sum(
                sweep.sweep_table(self.location, self.logs, each, has_readers=has_readers) for each in tables
            )

    def _commit(self, change: Change) -> Commit | None:
        while change.holds_after(head := self.snapshot()):
            with self.location.plain_errors("write to"):
                self.logs.publish(head.commit)
                commit = change.commit_after(head)
                if commits.claim(self.location, commit, head.taken_at):
                    return commit
        return None

    def _keep_up(self, commit: Commit) -> None:
        """Publish a commit and tidy after it. It has happened already, so a failure here fails nothing."""
        try:
            with self.location.plain_errors("tidy"):
                self.logs.publish(commit)
            for name, state in commit.tables.items():
                if state.changed_in == commit.number:
                    table = all_tables()[name]
                    if files := compaction.due_merge(table, self.logs.files(table, state).values()):
                        self.write(partial(compaction.merge, table=table, files=files))
            if commit.number % _COMMITS_PER_SWEEP == 0:
                self.sweep()
        except StorageError as error:
            logging.getLogger("verdictlake").warning("The write is stored, but tidying must wait. %s", error)

    @cached_property
    def _database(self) -> duckdb.DuckDBPyConnection:
        return self.connect()
