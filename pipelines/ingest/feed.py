"""Turns files and frames into tasks for workers, passing over what was read before."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import IO, Any

from pipelines.ingest import containers, json_text
from pipelines.ingest.bookmarks import Bookmark, Bookmarks, measure
from pipelines.ingest.cells import plain_name
from pipelines.ingest.containers import Piece
from pipelines.ingest.formats.own import USUAL_COLUMNS
from pipelines.ingest.options import PART_BYTES, PART_RECORDS, SETTLING_TIME, Options, UnreadableError
from pipelines.ingest.parts import Reject, Unfinished
from pipelines.ingest.sheets import FRAME, cut_frame
from pipelines.ingest.sources import CUT_OFF, Source, cause_of, opened
from pipelines.ingest.staging import Chunk, FileFacts

_FILES_PER_TASK = 5_000
_BUFFER_BYTES = 4096  # A buffered writer leaves its file at a multiple of this.


@dataclass
class Task:
    chunks: list[Chunk] = field(default_factory=list)
    size: int = 0
    count: int = 0
    """Of records, which cost memory however short they are."""
    bookmarks: list[Bookmark] = field(default_factory=list)
    """Of the files whose last part is in this task."""
    rejects: list[tuple[str, Reject]] = field(default_factory=list)
    bytes_done: int = 0


class Feed:
    """Reads each file once, in order, so that a file which is rotated meanwhile cannot confuse a worker."""

    def __init__(self, options: Options, bookmarks: Bookmarks) -> None:
        self.refusals: dict[str, UnreadableError] = {}
        """Files that are read no further, and get no bookmark. The caller adds those that workers refuse."""
        self.unfinished: list[str] = []
        self.continued: list[str] = []
        """Last rows that were taken as whole, and have grown since."""
        self.unchanged_files = 0
        self.kept_agents: dict[str, str] = {}
        """Files for which `--agent` came too late."""
        self._options, self._bookmarks = options, bookmarks
        settings = (options.format, options.mapping, options.date_order, options.decimal, options.encoding)
        self._settings = repr(settings) if any(settings) else ""
        self._names = USUAL_COLUMNS | set(map(plain_name, options.mapping.values()))
        self._task = Task()
        self._bytes_done = 0

    def tasks(self, sources: Iterable[Source], frames: Iterable[Any] = ()) -> Iterator[Task]:
        for source in sources:
            if known := self._bookmarks.unchanged(source, self._settings):
                self._pass_over(known)
            else:
                try:
                    with opened(source, self._options.encoding) as (stream, is_cut_off):
                        yield from self._read(source, stream, is_cut_off)
                except UnreadableError as error:
                    self.refusals[source.name] = error
                except OSError as error:
                    self.refusals[source.name] = UnreadableError(f"It cannot be read: {cause_of(error)}.")
            self._task.bytes_done = self._bytes_done = self._bytes_done + source.size
        for number, frame in enumerate(frames, 1):
            name = f"{FRAME} {number}" if number > 1 else FRAME
            file = FileFacts(name, self._options.agent or FRAME, datetime.now(UTC), origin=number)
            for index, part in enumerate(cut_frame(frame)):
                yield from self._add(Chunk(file, part, not index))
        yield self._task
        self._task = Task()

    def _read(self, source: Source, stream: IO[bytes], is_cut_off: bool) -> Iterator[Task]:
        size, written_at = stream.seek(0, os.SEEK_END), os.fstat(stream.fileno()).st_ctime_ns
        is_lines = containers.is_json_lines(stream)
        if is_cut_off and not is_lines:
            raise UnreadableError(CUT_OFF)
        # A last line that is not valid is never bookmarked, so it is read again when the file grows.
        tail, is_tail_cut_off = json_text.last_line(stream, size) if is_lines else (0, False)
        length = size - tail
        opening = self._bookmarks.open(source, stream, length, self._settings, self._options.agent)
        bookmark = opening.bookmark
        is_recent = datetime.now(UTC) - source.modified_at < SETTLING_TIME
        pieces: Iterable[Piece] = ()
        if opening.known_bytes == size and not is_cut_off:
            self._pass_over(bookmark)
        elif is_lines:
            start, line = (0, 1) if bookmark.has_made_ids else (opening.known_bytes, opening.known_lines + 1)
            stream.seek(start)
            is_cut_off |= is_tail_cut_off
            pieces = json_text.cut_lines(
                stream, length if is_cut_off else size, line, is_unfinished=is_cut_off
            )
        else:
            if _was_cut(stream, opening.known_bytes):
                self.continued.append(f"{source.name}:{opening.known_lines + 1}")
            is_growing = is_recent and _is_appended_to(stream, size, opening.known_bytes)
            pieces = containers.cut(stream, size, self._names, is_growing=is_growing)
        file = FileFacts(
            source.name, bookmark.agent, source.modified_at, bookmark.origin, opening.known_lines
        )
        is_start = not opening.known_bytes
        for piece in pieces:
            if source.name in self.refusals:
                return
            if isinstance(piece, Unfinished) and is_recent:
                self.unfinished.append(f"{source.name}:{piece.line}")
                bookmark.stamp = ""
            elif isinstance(piece, Unfinished):
                self._task.rejects.append((source.name, piece.as_reject()))
            elif not isinstance(piece, Reject):
                yield from self._add(Chunk(file, piece, is_start))
                self._task.bytes_done = self._bytes_done + source.size * stream.tell() // max(size, 1)
                is_start = False
            elif (piece.line or 0) > opening.known_lines:
                self._task.rejects.append((source.name, piece))
        self._bookmarks.expect(bookmark)
        # If the file was truncated under us, the bookmark would vouch for bytes that were never read.
        was_written = os.fstat(stream.fileno()).st_ctime_ns != written_at
        is_intact = not was_written or measure(stream, length)[length][0] == bookmark.digest
        if is_intact and (is_lines or bookmark.stamp):
            self._task.bookmarks.append(bookmark)

    def _add(self, chunk: Chunk) -> Iterator[Task]:
        task = self._task
        load = max((task.size + chunk.part.size) / PART_BYTES, (task.count + chunk.part.count) / PART_RECORDS)
        if task.chunks and (load > 1.25 or len(task.chunks) >= _FILES_PER_TASK):
            self._task = Task(bytes_done=task.bytes_done)
            yield task
        self._task.chunks.append(chunk)
        self._task.size += chunk.part.size
        self._task.count += chunk.part.count

    def _pass_over(self, bookmark: Bookmark) -> None:
        self.unchanged_files += 1
        if self._options.agent not in (None, bookmark.agent):
            self.kept_agents[bookmark.file] = bookmark.agent


def _is_appended_to(stream: IO[bytes], size: int, known_bytes: int) -> bool:
    """Tell a table that a logger is writing from one that was saved with no line break at its end."""
    stream.seek(max(known_bytes - 1, 0))
    has_ended_lines = known_bytes > 0 and stream.read(1) == b"\n"
    return size % _BUFFER_BYTES == 0 or has_ended_lines or _was_cut(stream, known_bytes)


def _was_cut(stream: IO[bytes], known_bytes: int) -> bool:
    """Say whether the part of a file that was read before ended inside a table's row."""
    stream.seek(max(known_bytes - 1, 0))
    return known_bytes > 0 and re.fullmatch(rb"[^\r\n}][^\r\n]", stream.read(2)) is not None
