"""One lake: snapshots to read, and all-or-nothing writes."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import duckdb

from warehouse import commits, engine, format_version
from warehouse.change import Change
from warehouse.delta import DeltaLogs
from warehouse.errors import LakeNotFoundError
from warehouse.location import Location
from warehouse.snapshot import Snapshot

T = TypeVar("T")


class Store:
    """Safe to share between threads, and to send to another process."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.location = Location(path)
        self.logs = DeltaLogs(self.location)

    def __reduce__(self) -> tuple[type["Store"], tuple[str]]:
        return Store, (self.location.uri,)

    def exists(self) -> bool:
        try:
            format_version.check(self.location)
        except LakeNotFoundError:
            return False
        return True

    def create(self) -> None:
        """Create the lake, unless it is there."""
        if not self.exists():
            format_version.create(self.location)

    def snapshot(self) -> Snapshot:
        format_version.check(self.location)
        return Snapshot(self.location, self.logs, commits.latest(self.location), self._database.cursor())

    def write(self, decide: Callable[[Change], T]) -> T:
        """Commit what `decide` adds to the change, to every table or to none, and give its result.

        Writes act as if they ran one after another: when another writer changes a table that `decide`
        read through `change.snapshot`, it runs again. So it must do nothing that cannot be repeated.
        """
        self.create()
        while True:
            change = Change(self.snapshot())
            result = decide(change)
            if not change or self._commit(change):
                return result

    def _commit(self, change: Change) -> bool:
        while change.holds_after(head := self.snapshot()):
            self.logs.publish(head.commit)
            commit = change.commit_after(head.commit)
            if commits.claim(self.location, commit):
                self.logs.publish(commit)
                return True
        return False

    @cached_property
    def _database(self) -> duckdb.DuckDBPyConnection:
        connection = engine.connect()
        self.location.attach(connection)
        connection.execute(engine.read_sql("macros"))
        return connection
