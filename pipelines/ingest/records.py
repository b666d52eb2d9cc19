"""Finds the format of each record in a part of a file, and has that format read it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from pipelines.ingest.cells import Spelling, plain_name
from pipelines.ingest.formats import BadRecordError, Format, Fragment, Reading, Record, all_formats
from pipelines.ingest.formats.own import OWN, has_content, layout_of, read_sheets
from pipelines.ingest.json_text import NOT_AN_OBJECT, TOO_DEEP, decode
from pipelines.ingest.options import Options, UnknownFormatError, UnreadableError
from pipelines.ingest.parts import Batch, Part, Reject, Sheet
from pipelines.ingest.reading.exchanges import as_messages
from pipelines.ingest.reading.values import dig, mapping
from warehouse.errors import did_you_mean

Shape = tuple[str, ...]


class Found(NamedTuple):
    line: int
    format: str
    item: Reading | Fragment


def reason_for(error: Exception, format_name: str) -> str:
    """Word a reader's failure. A log may hold anything, so no error of a reader is allowed to end the job."""
    if isinstance(error, BadRecordError):
        return str(error)
    if isinstance(error, RecursionError):
        return TOO_DEEP
    return f"It cannot be read as {format_name}: {type(error).__name__}: {error!s:.120}"


class PartReader:
    """Reads one part of a file into `found` and `rejects`."""

    def __init__(self, options: Options, *, is_start: bool) -> None:
        self.found: list[Found] = []
        self.rejects: list[Reject] = []
        self.columns: dict[str, str] = {}
        """The column that each field of the own format was read from."""
        self._options = options
        self._mapping = tuple(options.mapping.items())
        self._forced = all_formats().get(options.format or "")
        self._is_start = is_start
        self._formats: dict[Shape, Format] = {}
        self._own: dict[Shape, list[tuple[int, Record]]] = defaultdict(list)
        self._unknown: list[tuple[int, Shape]] = []

    def read(self, part: Part) -> None:
        """Raises `UnreadableError` for an ambiguous value, or if a file starts with no known record."""
        if isinstance(part, Sheet | Batch):
            self._read_table(part.sheet() if isinstance(part, Batch) else part)
        else:
            self._read_texts(part.numbered())
            self._read_own([_as_sheet(shape, records) for shape, records in self._own.items()])
        if self._unknown and self._is_start and not (self._formats or self.columns or self.found):
            line, shape = self._unknown[0]
            raise UnknownFormatError(f"Its format is unknown. {self._advice(shape)}", line)
        self.rejects += [
            Reject(line, f"It has neither an input nor an output. {self._advice(shape)}")
            for line, shape in self._unknown
        ]
        self.found.sort(key=lambda each: each.line)

    def _read_table(self, sheet: Sheet) -> None:
        formats = {self._format_of(record) for _, record in islice(sheet.records(), 5) if record}
        has_paths = any("." in name and name not in sheet.header for _, name in self._mapping)
        if formats - {OWN, None} or has_paths:
            for line, record in sheet.records():
                self._read_value(line, record)
            self._read_own([_as_sheet(shape, records) for shape, records in self._own.items()])
        elif has_content(layout_of(sheet.header, self._mapping)):
            self._read_own([sheet])
        else:
            self._unknown += [(line, sheet.header) for line in sheet.lines]

    def _read_texts(self, texts: Iterable[tuple[int, bytes]]) -> None:
        latest = None
        for line, text in texts:
            if latest and latest.read_line and not self._mapping:
                try:
                    items = list(latest.read_line(text))
                except Exception:  # The slower way below names the cause.
                    items = []
                for item in items:
                    self.found.append(Found(line, latest.name, item))
                if items:
                    continue
            try:
                latest = self._read_value(line, decode(text))
            except BadRecordError as error:
                self.rejects.append(Reject(line, str(error)))

    def _read_value(self, line: int, value: Any, *, is_inner: bool = False) -> Format | None:
        if type(value) is list and as_messages(value):
            value = {"messages": value}
        elif not is_inner and (rows := _rows_of_columns(value)):
            value = rows
        if self._mapping and type(value) is dict:
            _lift_nested(value, self._options.mapping.values())
        if type(value) is dict and (found := self._format_of(value)):
            if found is OWN:
                self._own[tuple(value)].append((line, value))
                return found
            try:
                for item in found.read(self._mapped(value)):
                    self.found.append(Found(line, found.name, item))
            except Exception as error:
                self.rejects.append(Reject(line, reason_for(error, found.name)))
            return found
        if not is_inner and (inner := self._unwrapped(value)):
            for item in inner:
                self._read_value(line, item, is_inner=True)
        elif type(value) is dict:
            self._unknown.append((line, tuple(value)))
        else:
            self.rejects.append(Reject(line, NOT_AN_OBJECT))
        return None

    def _unwrapped(self, value: Any) -> list[Any]:
        """Give the records in a list, or in a page of an API such as `{"data": [...]}`."""
        lists = value.values() if type(value) is dict else [value]
        known = [
            each
            for each in lists
            if type(each) is list and each and type(each[0]) is dict and self._format_of(each[0])
        ]
        return known[0] if len(known) == 1 else []

    def _format_of(self, record: Record) -> Format | None:
        shape = tuple(record)
        if self._forced is OWN or (self._mapping and self._is_mapped(shape)):
            return OWN if has_content(layout_of(shape, self._mapping)) else None
        if self._forced:
            return self._forced
        if (known := self._formats.get(shape)) is OWN or (known and _recognises(known, record)):
            return known
        for each in all_formats().values():
            if _recognises(each, record):
                self._formats[shape] = each
                return each
        return None

    def _is_mapped(self, shape: Shape) -> bool:
        """Say whether the user named a column of this record as its input or output."""
        fields = layout_of(shape, self._mapping).fields
        return any(
            field in ("input", "output")
            and field in fields
            and plain_name(shape[fields[field]]) == plain_name(column)
            for field, column in self._mapping
        )

    def _mapped(self, record: Record) -> Record:
        """Let the reader of another format find a mapped column under its field's name."""
        named = {field: record[column] for field, column in self._mapping if column in record}
        return record | named if named else record

    def _read_own(self, sheets: list[Sheet]) -> None:
        if not sheets:
            return
        for sheet in sheets:
            fields = layout_of(sheet.header, self._mapping).fields
            self.columns |= {field: sheet.header[index] for field, index in fields.items()}
        titles = list(dict.fromkeys(title for sheet in sheets for title in sheet.header))
        if self._is_start and (missing := missing_column(self._options.mapping, titles)):
            raise UnreadableError(missing)
        spelling = Spelling(self._options.date_order, self._options.decimal, sheets[0].separator == ";")
        for result in read_sheets(sheets, self._options.mapping, spelling):
            if isinstance(result, Reject):
                self.rejects.append(result)
            else:
                self.found.append(Found(result[0], OWN.name, result[1]))

    def _advice(self, shape: Shape) -> str:
        titles = ", ".join(f"{title:.40}" for title in shape[:12]) + (", …" if len(shape) > 12 else "")
        return missing_column(self._options.mapping, shape) or (
            f"It has: {titles or 'no fields'}. Name the columns with --map input=COLUMN --map output=COLUMN, "
            "or the format with --format."
        )


def missing_column(columns: dict[str, str], titles: Iterable[str]) -> str | None:
    for field, column in columns.items():
        if column and plain_name(column) not in map(plain_name, titles):
            return f'--map {field}={column}: it has no column "{column}".{did_you_mean(column, titles)}'
    return None


def _rows_of_columns(value: Any) -> list[Record]:
    """Give the rows of what pandas' `to_json` writes by default: each column, keyed by row number."""
    numbers = next(iter(value.values()), None) if type(value) is dict else None
    if type(numbers) is not dict or not all(map(str.isdecimal, numbers)):
        return []
    if any(type(column) is not dict or column.keys() != numbers.keys() for column in value.values()):
        return []
    return [{title: column[number] for title, column in value.items()} for number in numbers]


def _lift_nested(record: Record, columns: Iterable[str]) -> None:
    """Make a column of each value that `--map` names by a path, such as `request.text`."""
    for column in columns:
        *path, leaf = column.split(".")
        if path and column not in record and leaf in (holder := mapping(dig(record, *path))):
            record[column] = holder.pop(leaf)


def _recognises(candidate: Format, record: Record) -> bool:
    try:
        return candidate.recognises(record)
    except Exception:
        return False


def _as_sheet(shape: Shape, records: list[tuple[int, Record]]) -> Sheet:
    columns = zip(*(record.values() for _, record in records), strict=True)
    return Sheet(shape, list(columns), [line for line, _ in records])
