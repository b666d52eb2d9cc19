"""The whole lake as it stood at one commit."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import UTC, datetime
from glob import escape as escape_glob
from threading import RLock
from typing import Any

import duckdb
import pyarrow as pa

from warehouse.commits import Commit
from warehouse.delta import DeltaLogs
from warehouse.engine import failure_behind, literal, read_sql, view_names, without_comments
from warehouse.errors import StorageError
from warehouse.files import GRACE, DataFile, swapped
from warehouse.location import Location
from warehouse.tables import Table, all_tables

_RELATION = re.compile(r"\b(?:from|join)\s+(\w+)", re.IGNORECASE)
_PARAMETER = re.compile(r"\$([a-z_]\w*)")
_STORED = "stored_"

Span = tuple[datetime, datetime]


class Snapshot:
    """Runs queries that all see the same data. A table is opened when a query first names it.

    A query's values are bound as `$name`. An Arrow table is given by name too, and read as `from name`.
    """

    def __init__(
        self,
        location: Location,
        logs: DeltaLogs,
        commit: Commit,
        connection: duckdb.DuckDBPyConnection,
    ) -> None:
        self.location = location
        self.commit = commit
        self.connection = connection
        self.tables_read: set[str] = set()
        self.taken_at = datetime.now(UTC)
        self._logs = logs
        self._spans: Sequence[Span] | None = None
        self._added: Mapping[str, Sequence[DataFile]] = {}
        self._removed: Mapping[str, Sequence[str]] = {}
        self._defined: set[str] = set()
        self._lock = RLock()

    @property
    def version(self) -> str:
        """Differs after any write, and for another lake that is made at the same place."""
        return f"{self.location.created_at} {self.commit.number}"

    def query(self, name: str, /, **values: Any) -> pa.Table:
        """Run `warehouse/sql/<name>.sql`."""
        return self.sql(read_sql(name), **values)

    def rows(self, name: str, /, **values: Any) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = self.query(name, **values).to_pylist()
        return rows

    def sql(self, text: str, /, **values: Any) -> pa.Table:
        """Run SQL that the product composed. Users' SQL goes through `warehouse.user_sql`."""
        with self.relation(text, **values) as relation:
            return relation.to_arrow_table()

    @contextmanager
    def relation(self, text: str, /, **values: Any) -> Iterator[duckdb.DuckDBPyRelation]:
        """Hold a query open, to stream its rows. No other query may run on this snapshot meanwhile."""
        code = without_comments(text)
        frames = {name: value for name, value in values.items() if isinstance(value, pa.Table)}
        with self._lock:
            for name, frame in frames.items():
                self.connection.register(name, frame)
            try:
                for name in _RELATION.findall(code):
                    self.define(name)
                parameters = {name: values[name] for name in _PARAMETER.findall(code)}
                yield self.connection.sql(text, params=parameters or None)
            except duckdb.IOException as error:
                is_old = datetime.now(UTC) - self.taken_at > GRACE
                cause = "this view of it is over an hour old. Ask for a new one." if is_old else error
                raise StorageError(f"Cannot read the lake at {self.location}: {cause}") from error
            except duckdb.Error as error:
                if failure := failure_behind(error):
                    raise failure from error
                raise
            finally:
                for name in frames:
                    self.connection.unregister(name)

    def narrowed(self, since: datetime, until: datetime) -> "Snapshot":
        """Give the rows of a span of time, of the tables that have one. Other files are never opened."""
        return self.narrowed_to([(since, until)])

    def narrowed_to(self, spans: Sequence[Span]) -> "Snapshot":
        narrow = self._twin()
        narrow._spans = spans
        return narrow

    def with_files(
        self, added: Mapping[str, Sequence[DataFile]], removed: Mapping[str, Sequence[str]]
    ) -> "Snapshot":
        """Give the same data, with changes to each table that no commit lists yet."""
        changed = self._twin()
        changed._added, changed._removed = added, removed
        return changed

    def files(self, table: Table) -> dict[str, DataFile]:
        """Give the table's files by name. A change that asks this depends on the table."""
        self.tables_read.add(table.name)
        stored = self._logs.files(table, self.commit.tables.get(table.name))
        return swapped(stored, self._removed.get(table.name, ()), self._added.get(table.name, ()))

    def holds(self, table: Table, names: Iterable[str]) -> bool:
        return set(names) <= self._logs.files(table, self.commit.tables.get(table.name)).keys()

    def path(self, table: Table, name: str) -> str:
        return f"{self.location.uri}/{table.name}/{name}"

    def scan(self, table: Table, files: Collection[DataFile]) -> str:
        """Give the SQL that reads some of a table's files."""
        sizes = {self.path(table, file.name): file.size for file in files}
        if not self.location.folder:
            self.location.file_sizes.update(sizes)
        paths = ", ".join(literal(escape_glob(path)) for path in sizes)
        # Else DuckDB takes every file to be like the first, and after a small write plans joins badly.
        rows = sum(file.rows for file in files)
        options = f"hive_partitioning = false, explicit_cardinality = {rows}"
        if table.time_column and not all(file.earliest for file in files):
            options += ", union_by_name = true"  # Such a file may lack the column.
        return f"read_parquet([{paths}], {options})"

    def define(self, name: str) -> None:
        """Create the view of this name, and those that it reads. Any other name is left alone."""
        if name in self._defined:
            return
        if name in view_names():
            body = read_sql(f"views/{name}")
            for needed in set(_RELATION.findall(without_comments(body))) - {name}:
                self.define(needed)
        elif name.startswith(_STORED) and (table := all_tables().get(name.removeprefix(_STORED))):
            body = self._all_rows(table)
        else:
            return
        self.connection.execute(f"create temp view {name} as {body}")
        self._defined.add(name)

    def _twin(self) -> "Snapshot":
        """Give a copy with views of its own. What it reads counts as read from this one."""
        twin = copy(self)
        twin.connection, twin._defined, twin._lock = self.connection.cursor(), set(), RLock()
        return twin

    def _all_rows(self, table: Table) -> str:
        files = list(self.files(table).values())
        condition = "true"
        if self._spans is not None and (time := table.time_column):
            files = [file for file in files if any(file.may_hold(*span) for span in self._spans)]
            if all(file.earliest for file in files):
                condition = " or ".join(
                    f"{time} between '{since}' and '{until}'" for since, until in self._spans
                )
        if files:
            return f"from {self.scan(table, files)} where {condition}"
        nulls = ", ".join(f'null::{_sql_type(field.type)} as "{field.name}"' for field in table.schema)
        return f"select {nulls} where false"


def _sql_type(kind: pa.DataType) -> str:
    if pa.types.is_list(kind):
        return f"{_sql_type(kind.value_type)}[]"
    if pa.types.is_struct(kind):
        return "struct(" + ", ".join(f'"{field.name}" {_sql_type(field.type)}' for field in kind) + ")"
    return "timestamptz" if pa.types.is_timestamp(kind) else {"date32[day]": "date"}.get(str(kind), str(kind))
