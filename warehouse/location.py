"""Where a lake is, and how each library reaches it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
from deltalake.exceptions import DeltaError
from obstore.exceptions import BaseError as ObjectStoreError
from obstore.store import LocalStore, ObjectStore

from warehouse.errors import StorageError, VerdictlakeError

if TYPE_CHECKING:
    from warehouse.s3 import Bucket


class Location:
    """A folder or `s3://bucket/prefix`: the one given, else `VERDICTLAKE_LAKE`, else `./lake`."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        given = os.fspath(path or os.environ.get("VERDICTLAKE_LAKE") or "lake")
        is_s3 = given.startswith("s3://")
        if "://" in given and not is_s3:
            raise VerdictlakeError(f"{given}: a lake is a folder, or s3://bucket/prefix.")
        self.folder = None if is_s3 else Path(given).expanduser().resolve()
        self.uri = given.rstrip("/") if is_s3 else str(self.folder)
        self.file_sizes: dict[str, int] = {}
        """Of the files that queries name, so that reading one from S3 needs no request for its size."""

    def __str__(self) -> str:
        return self.uri

    def __reduce__(self) -> tuple[type["Location"], tuple[str]]:
        return Location, (self.uri,)

    @cached_property
    def objects(self) -> ObjectStore:
        return LocalStore(self.folder) if self.folder else self._bucket.objects

    @property
    def delta_options(self) -> dict[str, str]:
        return {} if self.folder else self._bucket.delta_options()

    def is_reachable(self) -> bool:
        return self.folder is None or self.folder.is_dir()

    def prepare(self) -> None:
        """Make the place ready for a first write."""
        if self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)

    def read(self, path: str) -> memoryview:
        return memoryview(self.objects.get(path).bytes())

    def remove(self, paths: list[str]) -> int:
        """Remove objects, which another process may be removing too, and give how many were there."""
        if not self.folder:
            self.objects.delete(paths)
            return len(paths)
        present = [file for path in paths if (file := self.folder / path).exists()]
        for file in present:
            file.unlink(missing_ok=True)
        return len(present)

    def attach(self, connection: duckdb.DuckDBPyConnection) -> None:
        """Let a DuckDB connection read this lake's files."""
        if not self.folder:
            self._bucket.attach(connection, self.file_sizes)

    @contextmanager
    def plain_errors(self, doing: str) -> Iterator[None]:
        """Turn a full disk, a denied request or an outage into a sentence."""
        try:
            yield
        except (OSError, ObjectStoreError, DeltaError) as error:
            cause = str(error).partition("\n")[0]
            raise StorageError(
                f"Cannot {doing} the lake at {self}: {cause}\n"
                "The lake is whole. Mend that, and run this again."
            ) from error

    @cached_property
    def _bucket(self) -> "Bucket":
        from warehouse.s3 import Bucket

        return Bucket(self.uri)
