"""The lake's Delta tables. SQL reads a table's raw rows as `stored_<name>`."""

from dataclasses import dataclass
from functools import cache

import pyarrow as pa

from warehouse.discovery import instances_in

TEXT = pa.string()
INTEGER = pa.int64()
NUMBER = pa.float64()
FLAG = pa.bool_()
TIME = pa.timestamp("us", "UTC")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    schema: pa.Schema
    time_column: str | None = None
    """Files are sorted by this column, so that a query over some days skips the others."""
    row_group_rows: int = 32_768
    """Reading one row decodes its whole row group, so tables of wide text use small ones."""


def columns(**types: pa.DataType) -> pa.Schema:
    return pa.schema(list(types.items()))


@cache
def all_tables() -> dict[str, Table]:
    return {table.name: table for table in instances_in(__name__, Table)}
