"""`verdictlake sql`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verdictlake.cli import options, output
from warehouse.errors import VerdictlakeError

if TYPE_CHECKING:
    import pyarrow as pa

app = typer.Typer()

_TABLE_ROWS = 1_000
_TABLE_CELL_CHARACTERS = 200


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    PARQUET = "parquet"


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help='A DuckDB SELECT. "show tables" lists the views.')],
    lake: options.LakePath = None,
    format: Annotated[
        Format | None, typer.Option(help="[default: by the --output ending, else table]")
    ] = None,
    file: Annotated[Path | None, typer.Option("--output", metavar="FILE", help="Write to this file.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Run one read-only query over the views."""
    from verdictlake import export
    from warehouse.store import Store
    from warehouse.user_sql import stream_from_lake

    format = _choose_format(Format.JSON if as_json else format, file)
    with stream_from_lake(Store(lake), query, {}) as reader:
        if format is Format.TABLE:
            _show(reader)
            return
        writers = {
            Format.JSON: export.write_json,
            Format.CSV: export.write_csv,
            Format.PARQUET: export.write_parquet,
        }
        if file is None:
            writers[format](reader, sys.stdout.buffer)
        else:
            with output.replacing(file) as opened:
                writers[format](reader, opened)


def _choose_format(given: Format | None, file: Path | None) -> Format:
    if file is None:
        if given is Format.PARQUET and sys.stdout.isatty():
            raise VerdictlakeError("Parquet is not text. Add --output FILE.")
        return given or Format.TABLE
    chosen = given or file.suffix.lower().removeprefix(".")
    if chosen not in set(Format) - {Format.TABLE}:
        raise VerdictlakeError(f"{file}: say how to write it, with --format csv, json or parquet.")
    return Format(chosen)


def _show(reader: "pa.RecordBatchReader") -> None:
    from warehouse.user_sql import collect

    result = collect(reader, _TABLE_ROWS + 1)
    rows = [[_cell(value) for value in row.values()] for row in result.slice(0, _TABLE_ROWS).to_pylist()]
    output.show_table(result.column_names, rows)
    if len(result) > _TABLE_ROWS:
        output.say(f"Only the first {_TABLE_ROWS:,} rows are shown. --format csv gives them all.")


def _cell(value: object) -> str | None:
    if value is None:
        return None
    text = str(value)
    return text if len(text) <= _TABLE_CELL_CHARACTERS else text[:_TABLE_CELL_CHARACTERS] + "…"
