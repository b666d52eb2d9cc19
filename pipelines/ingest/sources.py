"""Finds the files that paths, folders and globs name, and opens them."""

import codecs
import glob
import json
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from gzip import BadGzipFile, GzipFile
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from stat import S_ISREG
from typing import IO

from fsspec.utils import glob_translate
from obstore.exceptions import BaseError as ObjectStoreError
from obstore.store import ObjectStore

from pipelines.ingest.options import FREE_EXPANSION_BYTES, MAX_EXPANSION, UnreadableError
from warehouse.errors import VerdictlakeError
from warehouse.format_version import MARKER
from warehouse.tables import all_tables

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError, ZstdFile
else:
    from backports.zstd import ZstdError, ZstdFile

CUT_OFF = "The compressed file is cut off. If it is still being written, read it again later."
BINARY_STARTS = (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_WILDCARD = re.compile(r"[*?\[]")
_LOG_SUFFIX = re.compile(r"\.(jsonl?|ndjson|csv|tsv|parquet|xlsx?|ods|eval|traj)\b", re.IGNORECASE)
_DATE = r"(19|20)\d\d[-_.]?(0[1-9]|1[0-2])([-_.]?\d\d([-_T ]?\d\d([-_:.]?\d\d){0,2}(\.\d+)?Z?)?)?"
_NOT_THE_NAME = re.compile(
    rf"(^|[-_. ]+){_DATE}(?=$|[-_. ])([-_]\d+(?=$|\.))?|[-_.]\d{{10,13}}(?=$|\.)|\.\d+(?=$|\.)"
    r"| \(\d+\)| copy\b|[-_.]?[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|[-_]part[-_]?\d+"
    r"|\.(jsonl?|ndjson|csv|tsv|txt|log|parquet|xlsx?|ods|eval|traj|gz|zstd?|old|bak)(?=$|[-.])(-\d+)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Source:
    name: str
    size: int
    modified_at: datetime
    stamp: str
    """Changes whenever the content does."""
    open: Callable[[], IO[bytes]]
    is_named: bool

    @property
    def is_meant_as_log(self) -> bool:
        """Tell a file that should have been readable from, say, a README that lies among the logs."""
        return self.is_named or bool(_LOG_SUFFIX.search(self.name.rpartition("/")[2]))


def was_moved(name: str) -> bool:
    """Say whether a file is gone from where it was read. Objects on S3 are copied, never renamed."""
    return not (name.startswith("s3://") or Path(name).exists())


def find_sources(paths: Iterable[str | os.PathLike[str]]) -> list[Source]:
    """List the files, oldest first, so that later states of a run come later."""
    found: dict[str, Source] = {}
    for path in [os.fspath(each) for each in paths]:
        try:
            found |= {
                each.name: each for each in (_on_s3(path) if path.startswith("s3://") else _local(path))
            }
        except (OSError, ObjectStoreError) as error:
            raise VerdictlakeError(f"{path}: cannot list it: {cause_of(error)}. Nothing was read.") from error
    return sorted(found.values(), key=lambda source: (source.modified_at, source.name))


def agent_from_name(name: str) -> str:
    """Give a file's name without dates and rotation suffixes. If nothing is left, its folder's."""
    for part in reversed(PurePosixPath(name).parts):
        stem = _NOT_THE_NAME.sub("", part).strip("-_. /")
        if any(character.isalpha() for character in stem):
            return stem
    return "agent"


def cause_of(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).partition("\n")[0].rstrip(".")


@contextmanager
def opened(source: Source, encoding: str | None) -> Iterator[tuple[IO[bytes], bool]]:
    """Give a file's content, unpacked and with any text as UTF-8, and whether its compression was cut off."""
    is_cut_off = False
    with ExitStack() as stack:
        stream = stack.enter_context(source.open())
        if (head := peek(stream, 4)).startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd")):
            packed = GzipFile(fileobj=stream) if head[0] == 0x1F else ZstdFile(stream)
            stream = stack.enter_context(tempfile.TemporaryFile())
            is_cut_off = not _unpack(packed, stream, source.size)
        encoding = encoding or json.detect_encoding(peek(stream, 4))
        if not codecs.lookup(encoding).name.startswith("utf-8") and peek(stream, 4) not in BINARY_STARTS:
            recoded = codecs.EncodedFile(stream, "utf-8", encoding)
            stream = stack.enter_context(tempfile.TemporaryFile())
            try:
                shutil.copyfileobj(recoded, stream)
            except UnicodeError:
                raise UnreadableError(
                    f"It is not {encoding} text. Name its encoding with --encoding."
                ) from None
        stream.seek(0)
        yield stream, is_cut_off


def peek(stream: IO[bytes], count: int) -> bytes:
    stream.seek(0)
    head = stream.read(count)
    stream.seek(0)
    return head


def check_expansion(unpacked: int, packed: int) -> None:
    if unpacked > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise UnreadableError(
            f"It unpacks to over {MAX_EXPANSION} times its size, which is the limit. "
            "If it is a real log, unpack it first."
        )


def _unpack(packed: BufferedIOBase, target: IO[bytes], size: int) -> bool:
    """Say whether the end was reached."""
    try:
        while block := packed.read1(2**20):
            target.write(block)
            check_expansion(target.tell(), size)
    except EOFError:
        return False
    except (BadGzipFile, zlib.error, ZstdError) as error:
        raise UnreadableError(f"The compressed file is damaged: {cause_of(error)}.") from error
    return True


def _local(given: str) -> Iterator[Source]:
    path = Path(given).expanduser()
    is_literal = path.exists()
    matches = [path] if is_literal else list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches or not given:
        raise VerdictlakeError(f"{given}: no such file or folder. Nothing was read.")
    for match in map(Path.resolve, matches):
        if match.is_dir():
            yield from _in_folder(str(match))
        elif is_literal and not match.is_file():
            raise VerdictlakeError(f"{given} is a pipe or a device. Save it as a file first.")
        elif is_literal or not (match.name == MARKER or _is_in_lake(match.parent)):
            yield from _file(str(match), is_named=is_literal)


def _in_folder(folder: str) -> Iterator[Source]:
    if _is_in_lake(Path(folder)):
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith((".", "~$")) or entry.name == MARKER:
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _in_folder(entry.path)
            else:
                yield from _file(
                    os.path.realpath(entry) if entry.is_symlink() else entry.path, is_named=False
                )


def _is_in_lake(folder: Path) -> bool:
    """Keep `ingest .` from reading a lake, this one or another, as if it were logs."""
    return any(
        (each.name in all_tables() or each.name.startswith("_")) and (each.parent / MARKER).exists()
        for each in (folder, folder.parent)
    )


def _file(path: str, *, is_named: bool) -> Iterator[Source]:
    try:
        status = os.stat(path)  # noqa: PTH116
    except FileNotFoundError:  # Rotated away since the listing.
        return
    if S_ISREG(status.st_mode):
        modified_at = datetime.fromtimestamp(status.st_mtime, UTC)
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        name = os.fsencode(path).decode(errors="replace")
        yield Source(name, status.st_size, modified_at, stamp, partial(_open, path), is_named)


def _open(path: str) -> IO[bytes]:
    return Path(path).open("rb")


def _on_s3(pattern: str) -> Iterator[Source]:
    from warehouse.s3 import Bucket

    bucket, _, wanted = pattern.removeprefix("s3://").rstrip("/").partition("/")
    objects = Bucket(f"s3://{bucket}").objects
    is_glob = bool(_WILDCARD.search(wanted))
    folder = _WILDCARD.split(wanted)[0].rpartition("/")[0] if is_glob else wanted
    listed = [each for page in objects.list(folder or None) for each in page]
    lakes = tuple(each["path"].removesuffix(MARKER) for each in listed if each["path"].endswith(MARKER))
    matches = re.compile(
        f"{glob_translate(wanted)}|{glob_translate(wanted + '/**')}" if is_glob else ""
    ).match
    kept = [each for each in listed if matches(each["path"]) and not each["path"].startswith(lakes)]
    if is_glob and not kept:
        raise VerdictlakeError(f"{pattern}: no object matches. Nothing was read.")
    for each in kept or [objects.head(wanted)]:
        key, size = each["path"], each["size"]
        download = partial(_download, objects, key)
        yield Source(
            f"s3://{bucket}/{key}", size, each["last_modified"], f"{size} {each['e_tag']}", download, not kept
        )


def _download(objects: ObjectStore, key: str) -> IO[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        for block in objects.get(key).stream():
            file.write(block)
    except ObjectStoreError as error:
        file.close()
        raise OSError(cause_of(error)) from error
    return file
