"""Reads a table that fits in memory, from any kind of file or a frame."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pipelines.ingest import containers
from pipelines.ingest.cells import plain_name
from pipelines.ingest.containers import Piece
from pipelines.ingest.formats import BadRecordError, Record
from pipelines.ingest.json_text import NOT_AN_OBJECT, decode
from pipelines.ingest.options import UnreadableError
from pipelines.ingest.parts import Batch, Reject, Sheet, Unfinished
from pipelines.ingest.result import Rejected
from pipelines.ingest.sheets import FRAME, cut_frame
from pipelines.ingest.sources import CUT_OFF, cause_of, find_sources, opened
from warehouse.errors import VerdictlakeError


def read_table(source: Any, names: Collection[str] = ()) -> "Table":
    """`names` help to find a header that is not the first row. A broken row is an error."""
    table = load_table(source, names)
    if table.rejects:
        raise VerdictlakeError(str(Rejected(table.file, table.rejects[0].line, table.rejects[0].reason)))
    return table


@dataclass
class Table:
    file: str
    columns: dict[str, list[Any]] = field(default_factory=dict)
    """By snake_case title."""
    lines: list[int] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)

    def rows(self) -> list[tuple[int, Record]]:
        """Give each row that is not empty with its line, and without its empty cells."""
        sheet = Sheet(tuple(self.columns), [*self.columns.values()], self.lines)
        return [(line, row) for line, row in sheet.records() if row]

    def extend(self, pieces: Iterable[Piece]) -> "Table":
        for piece in pieces:
            if isinstance(piece, Reject | Unfinished):
                self.rejects.append(piece if isinstance(piece, Reject) else piece.as_reject())
            elif isinstance(piece, Sheet | Batch):
                sheet = piece.sheet() if isinstance(piece, Batch) else piece
                self._add(dict(zip(map(plain_name, sheet.header), sheet.columns, strict=True)), sheet.lines)
            else:
                records = list(self._decoded(piece.numbered()))
                titles = dict.fromkeys(title for _, record in records for title in record)
                columns = {title: [record.get(title) for _, record in records] for title in titles}
                self._add(columns, [line for line, _ in records])
        return self

    def _add(self, columns: Mapping[str, Sequence[Any]], lines: Sequence[int]) -> None:
        for title in [*self.columns, *(title for title in columns if title not in self.columns)]:
            column = self.columns.setdefault(title, [None] * len(self.lines))
            column += columns.get(title, [None] * len(lines))
        self.lines += lines

    def _decoded(self, texts: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, Record]]:
        for line, text in texts:
            try:
                if type(record := decode(text)) is not dict:
                    raise BadRecordError(NOT_AN_OBJECT)
            except BadRecordError as error:
                self.rejects.append(Reject(line, str(error)))
            else:
                yield line, {plain_name(key): value for key, value in record.items()}


def load_table(source: Any, names: Collection[str], encoding: str | None = None) -> Table:
    if not isinstance(source, str | os.PathLike):
        return Table(FRAME).extend(cut_frame(source))
    found = find_sources([source])
    if len(found) != 1:
        raise VerdictlakeError(f"{source} names {len(found)} files. Give one.")
    try:
        with opened(found[0], encoding) as (stream, is_cut_off):
            if is_cut_off:
                raise UnreadableError(CUT_OFF)
            return Table(found[0].name).extend(containers.cut(stream, stream.seek(0, os.SEEK_END), names))
    except UnreadableError as error:
        raise VerdictlakeError(str(Rejected(str(source), error.line, str(error)))) from error
    except OSError as error:
        raise VerdictlakeError(f"{source}: cannot read it: {cause_of(error)}.") from error
