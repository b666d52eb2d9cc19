"""Cuts CSV, workbooks, Parquet and frames into columns, under the header wherever it stands."""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, islice
from typing import IO, Any
from zipfile import ZipFile

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.ingest.cells import plain_name
from pipelines.ingest.json_text import NOT_UTF8, TOO_LARGE
from pipelines.ingest.options import (
    MAX_RECORD_BYTES,
    MAX_SHEET_CELLS,
    PART_BYTES,
    PART_RECORDS,
    UnreadableError,
)
from pipelines.ingest.parts import Batch, Reject, Sheet, Unfinished
from pipelines.ingest.sources import cause_of, check_expansion, peek
from warehouse.errors import VerdictlakeError

FRAME = "dataframe"
"""Stands where a file has its name."""

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 30
_PARQUET_ROWS_AT_ONCE = 32
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^<>]*+(?<!/)>')
_UNDECODED = re.compile("[\udc80-\udcff]")

Row = tuple[int, Sequence[Any]]


def cut_csv(
    stream: IO[bytes], names: Collection[str], *, is_growing: bool
) -> Iterator[Sheet | Reject | Unfinished]:
    """`names` are columns that the header may have. In a growing file, a row needs its line break."""
    csv.field_size_limit(MAX_RECORD_BYTES)
    head = peek(stream, 2**16).decode("utf-8-sig", "replace")
    trials = {
        separator: _best_header(csv.reader(io.StringIO(head, newline=""), delimiter=separator), names)
        for separator in _SEPARATORS
    }
    separator = max(trials, key=lambda each: trials[each][0])
    text = io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="")
    try:
        # A title may hold a stray quote, so the rows above the header are passed over leniently.
        above = csv.reader(iter(text.readline, ""), delimiter=separator)
        deque(islice(above, trials[separator][1]), maxlen=0)
        yield from _sheets(_csv_rows(text, separator, above.line_num + 1, is_growing), separator)
    finally:
        if not stream.closed:
            text.detach()


def cut_workbook(stream: IO[bytes], names: Collection[str]) -> Iterator[Sheet | Reject | Unfinished]:
    """Read every sheet whose header has one of these columns, or else the first."""
    import fastexcel

    stream.seek(0)
    try:
        book = fastexcel.read_excel(stream.read())
        tables = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string", eager=True)
            for name in book.sheet_names
        ]
    except fastexcel.FastExcelError as error:
        raise UnreadableError(f"It cannot be read as a workbook: {cause_of(error)}.") from error
    sheets = [
        list(zip(*(each.fill_null("").to_pylist() for each in table.columns), strict=True))
        for table in tables
    ]
    headed = [(rows, *_best_header(rows, names)) for rows in sheets if rows]
    for rows, _, start in [each for each in headed if each[1][0]] or headed[:1]:
        yield from _sheets(enumerate(rows[start:], start + 1), "")


def check_extent(workbook: ZipFile) -> None:
    """The reader sets memory aside for every cell up to the farthest, and aborts the process if it cannot."""
    for name in workbook.namelist():
        if name.startswith("xl/worksheets/") and (cells := _FILLED_CELL.findall(workbook.read(name))):
            letters = max({column for column, _ in cells}, key=lambda column: (len(column), column)).decode()
            width = reduce(lambda number, letter: number * 26 + ord(letter) - ord("@"), letters, 0)
            if width * (height := max(int(row) for _, row in cells)) > MAX_SHEET_CELLS:
                raise UnreadableError(
                    f"A sheet reaches to {letters}{height}, past the limit of {MAX_SHEET_CELLS:,} cells. "
                    "Clear any stray cell, or save it as CSV."
                )


def cut_parquet(stream: IO[bytes], size: int) -> Iterator[Batch]:
    try:
        file = pq.ParquetFile(stream)
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        check_expansion(sum(group.total_byte_size for group in groups), size)
        yield from _numbered(_filled(file.iter_batches(_PARQUET_ROWS_AT_ONCE, use_threads=False), size))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise UnreadableError(f"It cannot be read as Parquet: {cause_of(error)}.") from error


def _filled(batches: Iterable[pa.RecordBatch], file_size: int) -> Iterator[pa.RecordBatch]:
    """Join small batches into parts. Stated sizes are no guide: they count a repeated text once."""
    held: list[pa.RecordBatch] = []
    unpacked = given = 0
    for batch in batches:
        held.append(batch)
        check_expansion(unpacked := unpacked + batch.get_total_buffer_size(), file_size)
        if unpacked - given >= PART_BYTES or len(held) * _PARQUET_ROWS_AT_ONCE >= PART_RECORDS:
            yield pa.concat_batches(held)
            held, given = [], unpacked
    if held:
        yield pa.concat_batches(held)


def cut_frame(frame: Any) -> Iterator[Batch | Sheet]:
    if not hasattr(frame, "iloc"):
        if not hasattr(frame, "__arrow_c_stream__"):
            raise VerdictlakeError(f"Give a path or a Polars or pandas frame, not {type(frame).__name__}.")
        rows = frame.to_arrow() if hasattr(frame, "to_arrow") else pa.table(frame)
        count = len(rows) * PART_BYTES // max(rows.nbytes, 1)
        yield from _numbered(rows.to_batches(min(max(count, 1), PART_RECORDS)))
        return
    # Arrow cannot hold a pandas column of mixed types.
    frame = frame.reset_index(drop=not any(frame.index.names) or frame.index.name in frame.columns)
    for start in range(0, len(frame), 4096):
        rows = frame.iloc[start : start + 4096]
        cells = rows.astype(object).where(rows.notna(), None).to_numpy().T.tolist()
        columns = msgspec.to_builtins(cells, enc_hook=_builtin, str_keys=True)
        lines, size = range(start + 1, start + len(rows) + 1), int(rows.memory_usage(deep=True).sum())
        yield Sheet(_distinct(map(str, frame.columns)), columns, lines, size)


def _builtin(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def _numbered(batches: Iterable[pa.RecordBatch]) -> Iterator[Batch]:
    line = 1
    for batch in batches:
        yield Batch(batch, line)
        line += len(batch)


def _best_header(rows: Iterable[Sequence[str]], names: Collection[str]) -> tuple[tuple[int, int], int]:
    """Give the header's counts of known names and of cells, and its index.

    It is the first of the widest rows, unless one above has more known names, or one below is mostly names.
    """
    merits = []
    for row in islice(rows, _HEADER_WITHIN_ROWS):
        known = {name for cell in row if len(cell) < 80 and (name := plain_name(cell)) in names}
        # pandas leaves the title of its index empty.
        merits.append((len(known), sum(map(bool, row[1:])) + any(row)))
    if not merits:
        return (0, 0), 0
    widest = max(range(len(merits)), key=lambda index: merits[index][1])
    best = max(each for index, each in enumerate(merits) if index <= widest or 1 < each[0] >= each[1] / 2)
    return best, merits.index(best)


def _csv_rows(
    text: IO[str], separator: str, line: int, is_growing: bool
) -> Iterator[Row | Reject | Unfinished]:
    """Give each row with its first line. After a broken row, go on from its second line."""
    taken: list[str] = []
    again: deque[str] = deque()

    def lines() -> Iterator[str]:
        while each := again.popleft() if again else text.readline(MAX_RECORD_BYTES + 1):
            if len(each) > MAX_RECORD_BYTES:
                while each and not each.endswith(("\n", "\r")):
                    each = text.readline(PART_BYTES)
                taken.append("\n")
                raise csv.Error("past the limit")
            taken.append(each)
            yield each

    def start() -> Iterator[list[str]]:
        return csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=is_padded)

    # A space after each separator is no part of a cell, if the header has them too.
    again.append(text.readline(MAX_RECORD_BYTES + 1))
    is_padded = f"{separator} " in again[0]
    reader, narrowest = start(), 0
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "end of data" in str(error) and not taken[-1].endswith(("\n", "\r")):
                yield Unfinished(line)
                return
            if "limit" in str(error):
                yield Reject(line, TOO_LARGE)
            elif separator == "\t" and len(cells := taken[0].rstrip("\r\n").split("\t")) == narrowest:
                yield line, cells  # Plain TSV has no quoting: a quote is text.
            else:
                yield Reject(line, f"Its quotes do not pair up: {error}.")
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader = start()
        else:
            is_short = len(cells) < narrowest and bool(taken[-1].strip())
            narrowest = len(cells) if is_short or not narrowest else narrowest
            if (is_short or is_growing) and not taken[-1].endswith(("\n", "\r")):
                yield Unfinished(line)
            elif any(not each.isascii() and _UNDECODED.search(each) for each in taken):
                yield Reject(line, NOT_UTF8)
            else:
                yield line, cells
        line += len(taken)
        taken.clear()


def _sheets(
    rows: Iterator[Row | Reject | Unfinished], separator: str
) -> Iterator[Sheet | Reject | Unfinished]:
    first = next(rows, None)
    if first is None or isinstance(first, Unfinished):
        return
    if isinstance(first, Reject):
        raise UnreadableError(first.reason, first.line)
    titles = list(first[1])
    header, width = _distinct(title.strip() for title in titles), len(titles)
    held: list[Row] = []
    size = 0
    for row in chain(rows, [None]):
        if isinstance(row, Reject | Unfinished):
            yield row
        elif row is not None:
            line, cells = row[0], list(row[1])
            if any(cell.strip() for cell in cells[width:]):
                yield Reject(
                    line, f"It has {len(cells)} cells, but the header has {width}. Is a quote missing?"
                )
            elif cells != titles and any(cell and not cell.isspace() for cell in cells):
                held.append((line, cells[:width] + [""] * (width - len(cells))))
                size += sum(map(len, cells))
        if held and (row is None or size >= PART_BYTES or len(held) >= PART_RECORDS):
            lines, table = zip(*held, strict=True)
            columns: list[Sequence[Any]] = [
                [cell or None for cell in each] for each in zip(*table, strict=True)
            ]
            yield Sheet(header, columns, lines, size, separator)
            held, size = [], 0


def _distinct(titles: Iterable[str]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for number, title in enumerate(titles, 1):
        names[f"{title}_{number}" if title in names and title else title or f"Unnamed: {number}"] = None
    return tuple(names)
