"""Log formats. Each module here defines a `Format`, and is found by itself.

A format never opens a text file. It gets records: each line of JSON Lines, each item of a top-level array,
a lone object, or each row of a table (where a cell may still be JSON text).
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any
from zipfile import ZipFile

import msgspec

from pipelines.run import Run
from warehouse.discovery import instances_in

Record = dict[str, Any]


class BadRecordError(ValueError):
    """A record cannot be read. The message is the reason shown in `rejects`."""


class LoggedScore(msgspec.Struct):
    """A machine-made score that came with a log, on a known scale, brought to 0 to 1."""

    judge: str
    rubric: str
    score: float
    reasoning: str | None = None
    graded_at: datetime | None = None


class LoggedFeedback(msgspec.Struct):
    """A person's feedback that came with a log."""

    reviewer: str
    stars: int | None = None
    rubric: str | None = None
    note: str | None = None
    graded_at: datetime | None = None


class Reading(msgspec.Struct):
    """A run, and what its log says about it."""

    run: Run
    scores: list[LoggedScore] = []
    feedback: list[LoggedFeedback] = []
    open_since: datetime | None = None
    """The latest time in a run that may still grow. It counts as running until that is long enough ago."""


class Fragment(msgspec.Struct):
    """A part of a run, such as a span, whose other parts may be in other records, files or ingests."""

    run_id: str
    key: str
    """Identifies the part within its run: of two with the same key, the later one is kept."""
    payload: bytes
    """JSON that only the format reads. It is stored, so it holds no more than `assemble` needs."""


@dataclass(frozen=True)
class Format:
    name: str
    description: str
    recognises: Callable[[Record], bool]
    read: Callable[[Record], Iterable[Reading | Fragment]]
    """May give nothing, for a record that is only bookkeeping."""
    assemble: Callable[[str, Sequence[bytes]], Reading | None] | None = None
    """Builds a run from its id and its fragments' payloads, in any order. None: it is no run, so far."""
    read_line: Callable[[bytes], Iterable[Reading | Fragment]] | None = None
    """A faster way to what `read` gives, straight from a record's JSON text."""
    unzip: Callable[[ZipFile], Iterable[bytes] | None] | None = None
    """Gives the records in a zip archive as JSON text, or None if the archive is not of this format."""
    rank: int = 50
    """Where several formats recognise a record, the lowest rank reads it."""


@cache
def all_formats() -> dict[str, Format]:
    found = sorted(instances_in(__name__, Format), key=lambda each: (each.rank, each.name))
    return {each.name: each for each in found}
