"""Reads a small table, in any kind of file or a frame, as one dict a row."""

import os
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from pipelines.ingest import containers
from pipelines.ingest.cells import plain_name
from pipelines.ingest.containers import Piece
from pipelines.ingest.formats import BadRecordError, Record
from pipelines.ingest.json_text import decode
from pipelines.ingest.options import UnreadableError
from pipelines.ingest.parts import Batch, Reject, Sheet, Unfinished
from pipelines.ingest.result import Rejected
from pipelines.ingest.sheets import cut_frame
from pipelines.ingest.sources import cause_of, find_sources, opened
from warehouse.errors import VerdictlakeError


def read_table(source: Any, names: Collection[str] = ()) -> list[tuple[int, Record]]:
    """Give each row with its line, under snake_case keys and without its empty cells.

    `names` help to find a header that is not the first row. A broken row is an error.
    """
    file, rows, rejects = read_rows(source, names)
    if rejects:
        raise VerdictlakeError(str(Rejected(file, rejects[0].line, rejects[0].reason)))
    return rows


def read_rows(
    source: Any, names: Collection[str], encoding: str | None = None
) -> tuple[str, list[tuple[int, Record]], list[Reject]]:
    """Give the table's name, its rows as `read_table` does, and its broken rows."""
    if not isinstance(source, str | os.PathLike):
        return "dataframe", *_rows(cut_frame(source))
    found = find_sources([source])
    if len(found) != 1:
        raise VerdictlakeError(f"{source} names {len(found)} files. Give one.")
    try:
        with opened(found[0], encoding) as stream:
            return found[0].name, *_rows(containers.cut(stream, stream.seek(0, os.SEEK_END), names))
    except UnreadableError as error:
        raise VerdictlakeError(str(Rejected(str(source), error.line, str(error)))) from error
    except OSError as error:
        raise VerdictlakeError(f"{source}: cannot read it: {cause_of(error)}.") from error


def _rows(pieces: Iterable[Piece]) -> tuple[list[tuple[int, Record]], list[Reject]]:
    rows, rejects = [], []
    for item in _records(pieces):
        if isinstance(item, Reject):
            rejects.append(item)
        elif row := {plain_name(key): value for key, value in item[1].items() if value is not None}:
            rows.append((item[0], row))
    return rows, rejects


def _records(pieces: Iterable[Piece]) -> Iterator[tuple[int, Record] | Reject]:
    for piece in pieces:
        if isinstance(piece, Reject):
            yield piece
        elif isinstance(piece, Unfinished):
            yield piece.as_reject()
        elif isinstance(piece, Sheet | Batch):
            yield from (piece.sheet() if isinstance(piece, Batch) else piece).records()
        else:
            for line, text in piece.numbered():
                try:
                    record = decode(text)
                except BadRecordError as error:
                    yield Reject(line, str(error))
                else:
                    yield (line, record) if type(record) is dict else Reject(line, "It is not a JSON object.")
