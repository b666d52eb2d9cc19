"""Remembers how much of each file was read, and knows that content again under another name."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import IO, Any

import msgspec
import xxhash

from pipelines.ingest.sources import Source, agent_from_name, peek, was_moved
from pipelines.run_rows import hash_of

_HEAD_SIZES = [2**power for power in range(3, 17)]
_LIKELIEST = 32


class Bookmark(msgspec.Struct):
    """Says that the first `length` bytes of a file, once unpacked, are in the lake."""

    file: str
    stamp: str
    """The file's `Source.stamp`, or nothing while its last line is awaited."""
    options: str
    origin: int
    """Stays with the content when a file grows, is edited, or is renamed. Equal rows that have neither id
    nor time are separate runs if their origins differ."""
    agent: str
    """Of the runs that name none."""
    head_hash: int
    length: int
    digest: int
    has_made_ids: bool = False
    """Then equal rows are numbered from the top, and a grown file is read whole."""


@dataclass(frozen=True)
class Opening:
    bookmark: Bookmark
    """To be stored once the file is read."""
    known_bytes: int
    known_lines: int


class Bookmarks:
    def __init__(self, rows: Iterable[dict[str, Any]]) -> None:
        self._by_file: dict[str, Bookmark] = {}
        self._by_head: dict[int, list[Bookmark]] = defaultdict(list)
        self._latest_of_origin: dict[int, Bookmark] = {}
        for row in rows:
            self._add(Bookmark(**row))

    def expect(self, bookmark: Bookmark) -> None:
        """Let a file being read pass on its origin. It may yet be refused, so it vouches for no byte."""
        self._add(msgspec.structs.replace(bookmark, options="pending"))

    def _add(self, bookmark: Bookmark) -> None:
        self._by_file[bookmark.file] = self._latest_of_origin[bookmark.origin] = bookmark
        self._by_head[bookmark.head_hash].append(bookmark)

    def unchanged(self, source: Source, options: str) -> Bookmark | None:
        known = self._by_file.get(source.name)
        return known if known and (known.stamp, known.options) == (source.stamp, options) else None

    def open(
        self, source: Source, stream: IO[bytes], length: int, options: str, agent: str | None
    ) -> Opening:
        """Find how much of the first `length` bytes was read before, from this file or another."""
        head = peek(stream, min(length, _HEAD_SIZES[-1]))
        heads = [hash_of(head[:size]) for size in _HEAD_SIZES if size <= len(head)] or [0]
        candidates = [each for key in heads for each in self._by_head.get(key, [])[-_LIKELIEST:]]
        marks = measure(stream, length, {each.length for each in candidates if each.length <= length})
        matches = [each for each in candidates if marks.get(each.length, (None,))[0] == each.digest]
        same = max(matches, key=lambda each: (each.length, each.file == source.name), default=None)
        before = self._by_file.get(source.name)
        own_agent = agent or agent_from_name(source.name)
        if same and (
            same.file == source.name or same.agent == own_agent or (not agent and was_moved(same.file))
        ):
            origin, own_agent = same.origin, same.agent
        elif before and not self._was_rotated(before):
            origin, own_agent = before.origin, agent or before.agent
        else:
            origin = same.origin if same else hash_of(f"{source.name} {before and before.origin}".encode())
        bookmark = Bookmark(
            source.name, source.stamp, options, origin, own_agent, heads[-1], length, marks[length][0]
        )
        if not (same and (same.options, same.agent) == (options, own_agent)):
            return Opening(bookmark, 0, 0)
        bookmark.has_made_ids = same.has_made_ids
        return Opening(bookmark, same.length, marks[same.length][1])

    def _was_rotated(self, before: Bookmark) -> bool:
        """Say whether what a file held has since turned up beside it, under a rotated name."""
        now_at = self._latest_of_origin[before.origin].file
        is_beside = now_at.rpartition("/")[0] == before.file.rpartition("/")[0]
        return now_at != before.file and is_beside and agent_from_name(now_at) == agent_from_name(before.file)


def measure(stream: IO[bytes], length: int, stops: Collection[int] = ()) -> dict[int, tuple[int, int]]:
    """Give the digest of a file up to `length` and to each stop, with the line breaks before each stop."""
    stream.seek(0)
    state, breaks, marks = xxhash.xxh3_64(), 0, {}
    for end in sorted({length, *stops}):
        while block := stream.read(min(2**20, end - stream.tell())):
            state.update(block)
            breaks += block.count(b"\n") if end in stops else 0
        marks[end] = state.intdigest() >> 1, breaks
    return marks
