"""Results as files."""

from typing import BinaryIO

import msgspec
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.user_sql import is_json, with_json_as_text

_FORMULA_START = r"^\s*[=+\-@]|^[\t\r]"
_PLAIN_NUMBER = r"^[+-]?\d+([.,]\d+)*$"
_encode = msgspec.json.Encoder(decimal_format="number", enc_hook=str).encode


def to_csv(frame: pl.DataFrame, *, include_header: bool = True) -> bytes:
    """Give CSV in UTF-8. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    columns = [_as_cells(column) for column in frame]
    names = _defused(pl.Series(frame.columns))
    cells = pl.DataFrame(column.alias(name) for column, name in zip(columns, names, strict=True))
    return cells.write_csv(include_header=include_header).encode()


def write_csv(reader: pa.RecordBatchReader, file: BinaryIO) -> None:
    schema = with_json_as_text(reader.schema)
    file.write(to_csv(pl.DataFrame(schema.empty_table())))
    for batch in reader:
        file.write(to_csv(pl.DataFrame(batch.cast(schema)), include_header=False))


def write_json(reader: pa.RecordBatchReader, file: BinaryIO) -> None:
    """Write an array of objects, one a line. A JSON column is nested, not quoted."""
    nested = [field.name for field in reader.schema if is_json(field)]
    separator = b"\n"
    file.write(b"[")
    for batch in reader:
        for row in batch.to_pylist():
            row.update((name, msgspec.Raw(row[name])) for name in nested if row[name] is not None)
            file.write(separator + _encode(row))
            separator = b",\n"
    file.write(b"\n]\n")


def write_parquet(reader: pa.RecordBatchReader, file: BinaryIO) -> None:
    schema = with_json_as_text(reader.schema)
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in reader:
            writer.write(batch.cast(schema))


def _as_cells(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    if column.dtype == pl.Binary:
        return _defused(column.bin.encode("base64"))
    if column.dtype.is_nested():
        texts = [None if value is None else _encode(value).decode() for value in column.to_list()]
        return pl.Series(texts, dtype=pl.String)
    return (
        _defused(column.cast(pl.String)) if column.dtype in (pl.String, pl.Categorical, pl.Enum) else column
    )


def _defused(texts: pl.Series) -> pl.Series:
    is_formula = texts.str.contains(_FORMULA_START) & ~texts.str.contains(_PLAIN_NUMBER)
    return pl.select(pl.when(is_formula).then("'" + texts).otherwise(texts)).to_series()
