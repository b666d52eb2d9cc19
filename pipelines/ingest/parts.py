"""The pieces that a file is cut into, each small enough for one worker to read at once."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from typing import Any, NamedTuple

import pyarrow as pa

from pipelines.ingest.formats import Record
from pipelines.ingest.options import UnreadableError


class Reject(NamedTuple):
    line: int | None
    reason: str
    run_id: str | None = None


class Unfinished(NamedTuple):
    """The file ends in the middle of a record."""

    line: int

    def as_reject(self) -> Reject:
        return Reject(self.line, "The file ends in the middle of this record.")


@dataclass
class Lines:
    """JSON Lines, not yet split."""

    data: bytes
    first_line: int
    count: int

    @property
    def size(self) -> int:
        return len(self.data)

    def numbered(self) -> Iterator[tuple[int, bytes]]:
        lines = enumerate(BytesIO(self.data), self.first_line)
        return ((number, text.removesuffix(b"\n")) for number, text in lines if not text.isspace())


@dataclass
class Texts:
    """JSON values, each with the line that it starts on."""

    texts: list[tuple[int, bytes]]
    size: int

    @property
    def count(self) -> int:
        return len(self.texts)

    def numbered(self) -> Iterator[tuple[int, bytes]]:
        return iter(self.texts)


@dataclass
class Sheet:
    """Columns of values. An empty cell is None."""

    header: tuple[str, ...]
    columns: list[Sequence[Any]]
    lines: Sequence[int]
    size: int = 0
    separator: str | None = None
    """Set for text that people see as a table: CSV, and workbooks with an empty separator."""

    @property
    def count(self) -> int:
        return len(self.lines)

    def records(self) -> Iterator[tuple[int, Record]]:
        for line, *cells in zip(self.lines, *self.columns, strict=True):
            yield (
                line,
                {name: cell for name, cell in zip(self.header, cells, strict=True) if cell is not None},
            )


@dataclass
class Batch:
    """Rows of Parquet or of a frame."""

    rows: pa.RecordBatch
    first_line: int

    @property
    def size(self) -> int:
        return int(self.rows.nbytes)

    @property
    def count(self) -> int:
        return len(self.rows)

    def sheet(self) -> Sheet:
        lines = range(self.first_line, self.first_line + len(self.rows))
        try:
            self.rows.validate(full=True)
            return Sheet(tuple(self.rows.schema.names), list(map(_values, self.rows.columns)), lines)
        except (ValueError, OverflowError, KeyError, pa.ArrowException) as error:
            raise UnreadableError(f"A column holds a damaged value: {error!s:.120}.") from error


Part = Lines | Texts | Sheet | Batch


def _values(column: pa.Array) -> list[Any]:
    kind = column.type
    if pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp("us", kind.tz), safe=False)
    elif pa.types.is_decimal(kind):
        column = column.cast(pa.float64())
    elif pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        with suppress(pa.ArrowInvalid):  # Bytes that are no text, such as a picture's, are stored as base64.
            column = column.cast(pa.large_string())
    values: list[Any] = column.to_pylist(maps_as_pydicts="lossy")
    if pa.types.is_floating(kind):
        return [None if value != value else value for value in values]
    return list(map(_without_nulls, values)) if pa.types.is_nested(kind) else values


def _without_nulls(value: Any) -> Any:
    """A struct has every field that any row has."""
    if type(value) is dict:
        return {str(key): _without_nulls(inner) for key, inner in value.items() if inner is not None}
    return list(map(_without_nulls, value)) if type(value) is list else value
