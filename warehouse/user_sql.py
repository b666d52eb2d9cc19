"""Runs one query that a user or a model wrote. It can read the views, and touch nothing else."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from glob import escape as escape_glob
from typing import Any

import duckdb
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType

from warehouse import engine
from warehouse.errors import VerdictlakeError, did_you_mean
from warehouse.store import Store
from warehouse.tables import all_tables

PUBLIC_VIEWS = (
    "runs", "steps", "gradings", "verdicts", "trend_verdicts", "criteria", "pair_verdicts", "human_grades",
    "campaigns", "alerts", "notices", "audit", "rejects",
)  # fmt: skip
MAX_RESULT_BYTES = 100_000_000
"""The most that a query with a row limit may give."""

_BATCH_ROWS = 2_048
_READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
# Other table functions read files or change settings, even in a locked database.
_HARMLESS_TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree", "histogram"}
# Arrow holds these in forms that Polars, CSV or Parquet cannot take, or without their offset.
_SHOWN_AS_TEXT = {"interval", "union", "variant", "bignum", "bit", "geometry", "time with time zone"}


@contextmanager
def stream_from_lake(
    store: Store, query: str, tables: Mapping[str, pa.Table], seconds: float | None = None
) -> Iterator[pa.RecordBatchReader]:
    """Run a query over the views and the given tables. Columns of JSON have Arrow's JSON type."""
    with closing(store.connect()) as connection, _plain_errors(seconds, [*PUBLIC_VIEWS, *tables]):
        snapshot = store.snapshot(connection)
        if re.fullmatch(r"\s*show\s+tables[\s;]*", query, re.IGNORECASE):  # Leave out the views behind them.
            query = f"select unnest([{', '.join(map(engine.literal, [*PUBLIC_VIEWS, *tables]))}]) as name"
        names = _relations_in(connection, query)
        # A query that names no relation, or reads `information_schema.columns`, may be about them all.
        for name in (set(PUBLIC_VIEWS) if names <= {"tables", "columns"} else names) - tables.keys():
            snapshot.define(name)
        read = [all_tables()[name] for name in snapshot.tables_read]
        paths = [snapshot.path(table, name) for table in read for name in snapshot.files(table)]
        # DuckDB checks both the pattern that names a file, and the file that it finds.
        yield _run_locked(connection, query, tables, [*paths, *map(escape_glob, paths)], None, seconds)


def run_on_tables(
    query: str,
    tables: Mapping[str, pa.Table],
    parameters: Mapping[str, Any] | None = None,
    max_rows: int | None = None,
    seconds: float | None = None,
) -> pa.Table:
    """Run a query over the given tables alone. Parameters that it does not name are left out."""
    with closing(engine.connect()) as connection, _plain_errors(seconds):
        _relations_in(connection, query)
        named = connection.extract_statements(query)[0].named_parameters
        given = {name.lower(): value for name, value in (parameters or {}).items()}  # As DuckDB reads them.
        if missing := [name for name in named if name.lower() not in given]:
            raise VerdictlakeError(f"The query names ${min(missing)}, but there is no such argument.")
        bound = {name: given[name.lower()] for name in named}
        return collect(_run_locked(connection, query, tables, [], bound, seconds), max_rows)


def collect(reader: pa.RecordBatchReader, max_rows: int | None) -> pa.Table:
    """Read a result into memory, with JSON as text, stopping at `max_rows`."""
    batches, rows, size = [], 0, 0
    for batch in reader:
        batches.append(batch if max_rows is None else batch.slice(0, max_rows - rows))
        rows, size = rows + len(batch), size + batches[-1].nbytes
        if max_rows is not None and size > MAX_RESULT_BYTES:
            raise VerdictlakeError(
                f"The result is over {MAX_RESULT_BYTES // 10**6} MB. Select fewer rows or narrower columns."
            )
        if max_rows is not None and rows >= max_rows:
            break
    return pa.Table.from_batches(batches, reader.schema).cast(with_json_as_text(reader.schema))


def is_json(field: pa.Field) -> bool:
    return isinstance(field.type, pa.JsonType)


def with_json_as_text(schema: pa.Schema) -> pa.Schema:
    return pa.schema(field.with_type(pa.string()) if is_json(field) else field for field in schema)


def _relations_in(connection: duckdb.DuckDBPyConnection, query: str) -> set[str]:
    """Refuse anything but one plain query, and give the names that it reads."""
    refusal = "Only one read-only SELECT query can run."
    if [statement.type for statement in connection.extract_statements(query)] != [
        duckdb.StatementType.SELECT
    ]:
        # DuckDB finds a pivot's columns with a statement of its own, which creates a type.
        hint = " A PIVOT must list its values: on rubric in ('a', 'b')." if "pivot" in query.lower() else ""
        raise VerdictlakeError(refusal + hint)
    [(tree,)] = connection.sql("select json_serialize_sql($query)", params={"query": query}).fetchall()
    names = set()

    def check(node: dict[str, Any]) -> dict[str, Any]:
        kind = str(node.get("type"))
        if node.get("error") or (kind.endswith("_NODE") and kind not in _READING_NODES):
            raise VerdictlakeError(refusal)
        if kind == "BASE_TABLE":
            names.add(node["table_name"].lower())
        if (
            kind == "TABLE_FUNCTION"
            and (name := node["function"]["function_name"]) not in _HARMLESS_TABLE_FUNCTIONS
        ):
            raise VerdictlakeError(f"A query reads only the views, so it cannot call {name}().")
        return node

    json.loads(tree, object_hook=check)
    return names


def _run_locked(
    connection: duckdb.DuckDBPyConnection,
    query: str,
    tables: Mapping[str, pa.Table],
    paths: list[str],
    parameters: Mapping[str, Any] | None,
    seconds: float | None,
) -> pa.RecordBatchReader:
    for name, table in tables.items():
        connection.register(name, table)
    connection.execute(f"set allowed_paths = [{', '.join(map(engine.literal, paths))}]")
    if seconds is not None:
        connection.execute(f"set max_execution_time = {round(seconds * 1000)}")
    connection.execute("set enable_external_access = false; set lock_configuration = true")
    if parameters:
        relation = connection.sql(_without_semicolons(query), params=parameters)
    else:  # `query()` is DuckDB's own guard against writes, but it takes no parameters.
        relation = connection.sql("from query($query)", params={"query": query})
    return _read_plainly(relation)


def _without_semicolons(query: str) -> str:
    """DuckDB builds on a relation by putting its text in brackets."""
    text = bytearray(query.encode())
    for start, _ in duckdb.tokenize(query):
        if text[start] == ord(";"):
            text[start] = ord(" ")
    return text.decode()


def _read_plainly(relation: duckdb.DuckDBPyRelation) -> pa.RecordBatchReader:
    """Give each column a name of its own, and a type that frames and files can hold."""
    relation = relation.project("*")
    columns, types = [], []
    for place, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1):
        value = f"#{place}"
        if kind.id == "interval":
            value = f"epoch_us({value})"
        elif _is_shown_as_text(kind):
            value = f"{value}::text"
        columns.append(f'{value} as "{name.replace(chr(34), chr(34) * 2)}"')
        types.append({"JSON": pa.json_(), "INTERVAL": pa.duration("us")}.get(str(kind)))
    reader = relation.project(", ".join(columns)).to_arrow_reader(_BATCH_ROWS)
    fields = zip(reader.schema, types, strict=True)
    schema = pa.schema(field if kind is None else field.with_type(kind) for field, kind in fields)
    return pa.RecordBatchReader.from_batches(schema, _batches(reader, schema))


def _is_shown_as_text(kind: object) -> bool:
    if not isinstance(kind, DuckDBPyType):  # An array's length is among its children.
        return False
    is_nested = kind.id in ("list", "array", "struct", "tuple", "map")
    return kind.id in _SHOWN_AS_TEXT or (
        is_nested and any(_is_shown_as_text(each) for _, each in kind.children)
    )


def _batches(reader: pa.RecordBatchReader, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    try:
        for batch in reader:
            yield batch.cast(schema)
    except OSError as error:  # How Arrow passes on an error that DuckDB meets after the first rows.
        raise duckdb.Error(str(error)) from error


@contextmanager
def _plain_errors(seconds: float | None, views: Sequence[str] = ()) -> Iterator[None]:
    try:
        yield
    except duckdb.PermissionException as error:
        raise VerdictlakeError("A query reads only the views, not files or URLs.") from error
    except (duckdb.Error, MemoryError) as error:
        if failure := engine.failure_behind(error):
            raise failure from error
        cause = str(error).split("\n\nLINE ")[0]
        if views and (unknown := re.search(r'Table with name "?(\w+)"? does not exist', cause)):
            hint = did_you_mean(unknown[1], views) or f" There are: {', '.join(views)}."
            raise VerdictlakeError(f'There is no view "{unknown[1]}".{hint}') from error
        if seconds is not None and "interrupt" in cause.lower():
            raise VerdictlakeError(f"The query was stopped after {seconds:g} seconds. Narrow it.") from error
        raise VerdictlakeError(cause) from error
