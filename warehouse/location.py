"""Where a lake is, and how each library reaches it."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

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
        self.created_at: datetime | None = None
        """As last read. It tells a lake from one that stood in its place, whose versions counted alike."""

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

    def paths_in(self, folder: str) -> list[str]:
        if not self.folder:
            return [item["path"] for item in self.objects.list(folder).collect()]
        # obstore would ask for each file's size and time too, which takes ten times as long.
        found = self.folder / folder
        return [f"{folder}/{name}" for name in os.listdir(found)] if found.exists() else []  # noqa: PTH208

    def read(self, path: str) -> memoryview:
        return memoryview(self.objects.get(path).bytes())

    def create(self, path: str, content: bytes, after: Iterable[str] = ()) -> None:
        """Store a new object, or raise `AlreadyExistsError`.

        Not even a power cut leaves it cut short, or without the objects that it comes `after`.
        """
        if not self.folder:
            self.objects.put(path, content, mode="create")
            return
        draft = f"{path}.{uuid4().hex}"
        self.objects.put(draft, content)
        try:
            files = [self.folder / each for each in (*after, draft)]
            _flush([*files, *{file.parent for file in files[:-1]}])
            self.objects.rename(draft, path, overwrite=False)
        finally:
            (self.folder / draft).unlink(missing_ok=True)
        _flush([(self.folder / path).parent])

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
            self._bucket.attach(connection, self.file_sizes, self._read_range)

    @contextmanager
    def plain_errors(self, doing: str) -> Iterator[None]:
        """Turn a full disk, a denied request or an outage into a sentence."""
        try:
            yield
        except (OSError, ObjectStoreError, DeltaError) as error:
            # obstore appends a dump of its error, and deltalake draws a coloured tree of causes.
            cause = re.sub(r"(\s|\x1b\[\d+m|↳)+", " ", str(error).partition("\n\nDebug source:")[0]).strip()
            raise StorageError(
                f"Cannot {doing} the lake at {self}: {cause}\n"
                "The lake is whole. Mend that, and run this again."
            ) from error

    def _read_range(self, path: str, start: int, end: int) -> bytes:
        with self.plain_errors("read"):
            return bytes(self.objects.get_range(path, start=start, end=end))

    @cached_property
    def _bucket(self) -> "Bucket":
        from warehouse.s3 import Bucket

        return Bucket(self.uri)


def _flush(paths: list[Path]) -> None:
    """Put files and folders on the disk. deltalake does so with its logs, but obstore with nothing."""
    for path in paths if os.name == "posix" else ():
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
