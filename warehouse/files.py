"""Writes a table's rows as Parquet files, which no reader sees until a commit lists them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias
from uuid import uuid4

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from warehouse.location import Location
from warehouse.tables import Table

Rows: TypeAlias = pa.Table | Sequence[Mapping[str, Any]]


class DataFile(msgspec.Struct, frozen=True):
    name: str
    size: int
    stats: str
    """Delta's per-file statistics, as JSON."""


def conform(table: Table, rows: Rows) -> pa.Table:
    """Give rows the table's columns and types. A column that is left out is null."""
    if not isinstance(rows, pa.Table):
        return pa.Table.from_pylist(list(rows), schema=table.schema)
    present = set(rows.column_names)
    if unknown := present - set(table.schema.names):
        raise KeyError(f"{table.name} has no columns {sorted(unknown)}")
    arrays = [
        rows[field.name].cast(field.type) if field.name in present else pa.nulls(len(rows), field.type)
        for field in table.schema
    ]
    return pa.Table.from_arrays(arrays, schema=table.schema)


def stage(location: Location, table: Table, rows: Rows) -> DataFile:
    """Write one file. Any process may do this, and hand the result to the one that commits."""
    data = conform(table, rows)
    if table.time_column:
        data = data.sort_by(table.time_column)
    buffer = pa.BufferOutputStream()
    pq.write_table(data, buffer, compression="zstd", row_group_size=table.row_group_rows)
    content = buffer.getvalue()
    name = f"part-{uuid4().hex}.parquet"
    location.objects.put(f"{table.name}/{name}", memoryview(content).cast("B"))
    return DataFile(name, content.size, _delta_stats(table, data))


def _delta_stats(table: Table, data: pa.Table) -> str:
    # Only counts and times: the log outlives deleted rows, so it must hold none of their text.
    stats: dict[str, Any] = {"numRecords": len(data)}
    if table.time_column and (bounds := pc.min_max(data[table.time_column]))["min"].is_valid:
        stats["minValues"] = {table.time_column: bounds["min"].as_py().isoformat()}
        stats["maxValues"] = {table.time_column: bounds["max"].as_py().isoformat()}
    return json.dumps(stats)
