"""DuckDB, set up the same way for every query."""

import os
import re
import tempfile
from functools import cache
from pathlib import Path
from uuid import uuid4

import duckdb

SQL_FOLDER = Path(__file__).parent / "sql"


def connect() -> duckdb.DuckDBPyConnection:
    """Open an in-memory database that downloads nothing, counts in UTC and spills past its memory limit."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": os.environ.get("VERDICTLAKE_MEMORY", "1200MB"),
            "temp_directory": str(Path(tempfile.gettempdir()) / f"verdictlake-{uuid4().hex}"),
        }
    )
    connection.execute("set global TimeZone = 'UTC'; set global parquet_metadata_cache = true")
    return connection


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
    return re.sub(r"--.*", "", sql)
