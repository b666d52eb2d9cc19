"""Where a lake is, and how each library reaches it."""

import os
from functools import cached_property
from pathlib import Path

import duckdb
from obstore.store import LocalStore, ObjectStore

from warehouse.errors import VerdictlakeError


class Location:
    """A lake's folder: the one given, else `VERDICTLAKE_LAKE`, else `./lake`."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        given = os.fspath(path or os.environ.get("VERDICTLAKE_LAKE") or "lake")
        if "://" in given:
            raise VerdictlakeError(f"{given}: a lake is a local folder.")
        self.folder: Path | None = Path(given).expanduser().resolve()
        self.uri = str(self.folder)

    def __str__(self) -> str:
        return self.uri

    def __reduce__(self) -> tuple[type["Location"], tuple[str]]:
        return Location, (self.uri,)

    @cached_property
    def objects(self) -> ObjectStore:
        return LocalStore(self.folder)

    @property
    def delta_options(self) -> dict[str, str]:
        return {}

    def is_reachable(self) -> bool:
        return self.folder is None or self.folder.is_dir()

    def prepare(self) -> None:
        """Make the place ready for a first write."""
        if self.folder is not None:
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise VerdictlakeError(f"{self}: cannot create a lake here: {error.strerror}.") from error

    def attach(self, connection: duckdb.DuckDBPyConnection) -> None:
        """Let a DuckDB connection read this lake's files."""
