"""Writes a table's rows as Parquet files, which no reader sees until a commit lists them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, TypeAlias
from uuid import uuid4

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from warehouse.location import Location
from warehouse.tables import Table

Rows: TypeAlias = pa.Table | Sequence[Mapping[str, Any]]

GRACE = timedelta(hours=1)
"""How long a file that no commit lists is kept, for the reader or writer that may still use it."""

_SORTED_CHUNK_BYTES = 128 * 2**20


class DataFile(msgspec.Struct, frozen=True):
    name: str
    size: int
    rows: int
    written_at: datetime
    earliest: datetime | None = None
    """With `latest`, bounds on the table's time column. There are none if any row lacks a time."""
    latest: datetime | None = None

    def may_hold(self, since: datetime, until: datetime) -> bool:
        return (self.latest or until) >= since and (self.earliest or since) <= until


def swapped(
    files: Mapping[str, DataFile], old: Iterable[str], new: Iterable[DataFile]
) -> dict[str, DataFile]:
    removed = set(old)
    return {name: file for name, file in files.items() if name not in removed} | {
        file.name: file for file in new
    }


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
    return stage_parts(location, table, [rows])


def stage_parts(location: Location, table: Table, parts: Iterable[Rows]) -> DataFile:
    """Write one file from more rows than need fit in memory uncompressed."""
    buffer, count = pa.BufferOutputStream(), 0
    times: list[datetime] = []
    lacks_times = False
    # Ids are in no order, so only a Bloom filter lets a search for one run skip the other row groups.
    bloom = {"run_id": {"ndv": table.row_group_rows, "fpp": 0.01}} if "run_id" in table.schema.names else None
    with pq.ParquetWriter(buffer, table.schema, compression="zstd", bloom_filter_options=bloom) as writer:
        for chunk in _chunks(conform(table, part) for part in parts):
            if table.time_column:
                chunk = _in_time_order(chunk, table.time_column)
                times += filter(None, pc.min_max(chunk[table.time_column]).as_py().values())
                lacks_times |= chunk[table.time_column].null_count > 0
            writer.write_table(chunk, row_group_size=table.row_group_rows)
            count += len(chunk)
    content = buffer.getvalue()
    name = f"part-{uuid4().hex}.parquet"
    with location.plain_errors("write to"):
        location.objects.put(f"{table.name}/{name}", memoryview(content).cast("B"))
    bounds = (min(times), max(times)) if times and not lacks_times else (None, None)
    return DataFile(name, content.size, count, datetime.now(UTC), *bounds)


def read_parts(location: Location, table: Table, file: DataFile) -> Iterator[pa.Table]:
    """Read a file one row group at a time."""
    with location.plain_errors("read"):
        parquet = pq.ParquetFile(pa.BufferReader(location.read(f"{table.name}/{file.name}")))
    for group in range(parquet.num_row_groups):
        yield parquet.read_row_group(group)


def _chunks(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    held, size = [], 0
    for part in parts:
        held.append(part)
        size += part.nbytes
        if size >= _SORTED_CHUNK_BYTES:
            yield pa.concat_tables(held)
            held, size = [], 0
    if held:
        yield pa.concat_tables(held)


def _in_time_order(rows: pa.Table, column: str) -> pa.Table:
    # Logs are mostly in order already, and sorting copies all their text.
    times = rows[column]
    is_sorted = len(rows) < 2 or pc.all(pc.less_equal(times[:-1], times[1:])).as_py()
    return rows if is_sorted else rows.sort_by(column)
