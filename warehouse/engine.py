"""DuckDB, set up the same way for every query."""

import os
import re
import tempfile
from functools import cache
from pathlib import Path
from uuid import uuid4

import duckdb

from warehouse.errors import StorageError, VerdictlakeError

SQL_FOLDER = Path(__file__).parent / "sql"


def connect() -> duckdb.DuckDBPyConnection:
    """Open an in-memory database that downloads nothing, counts in UTC and spills past its memory limit."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(Path(tempfile.gettempdir()) / f"verdictlake-{uuid4().hex}"),
        }
    )
    connection.execute("set global TimeZone = 'UTC'; set global parquet_metadata_cache = true")
    memory = os.environ.get("VERDICTLAKE_MEMORY") or "1200MB"
    try:
        connection.execute(f"set global memory_limit = {literal(memory)}")
    except duckdb.Error as error:
        raise VerdictlakeError(f'VERDICTLAKE_MEMORY is a size such as 8GB, not "{memory}".') from error
    return connection


def failure_behind(error: BaseException) -> VerdictlakeError | None:
    """Give the sentence for an error that is no fault in the query's text."""
    # DuckDB passes on what a file system in Python raises as the text of a traceback.
    if lost := re.search(r"\nStorageError: (.*?)(\n\nLINE |\Z)", str(error), re.DOTALL):
        return StorageError(lost[1])
    if isinstance(error, MemoryError) or "Out of Memory" in str(error):
        return VerdictlakeError(
            "The query needs more memory than it may use. Narrow it, or raise VERDICTLAKE_MEMORY."
        )
    return None


@cache
def read_sql(name: str) -> str:
    """Give the text of `warehouse/sql/<name>.sql`."""
    return (SQL_FOLDER / f"{name}.sql").read_text(encoding="utf-8")


@cache
def view_names() -> frozenset[str]:
    return frozenset(path.stem for path in (SQL_FOLDER / "views").glob("*.sql"))


def literal(text: str) -> str:
    """Quote text for the few places, such as a view, where DuckDB takes no parameter."""
    return "'" + text.replace("'", "''") + "'"


def without_comments(sql: str) -> str:
    """Leave out quoted text too: a path may hold what looks like a comment or a parameter."""
    return re.sub(r"'[^']*'|--.*", "", sql)
