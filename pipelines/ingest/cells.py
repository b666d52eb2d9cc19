"""Reads names, numbers and dates as people and spreadsheets spell them, a column at a time."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from math import isfinite
from typing import Any

from pipelines.ingest.formats import BadRecordError
from pipelines.ingest.options import UnreadableError
from pipelines.ingest.reading.times import to_time
from pipelines.run import as_text

_NOTHING = frozenset({"", "null", "none", "nan", "nat", "n/a", "na", "#n/a", "-", "\\n", "–", "—"})
_DAY_AND_MONTH = re.compile(r"\s*(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)(.*)", re.DOTALL)
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?")
_EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    "point": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(,\d\d)*(,\d{3})+)(\.\d*)?([eE][-+]?\d+)?"),
    "comma": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][-+]?\d+)?"),
}
_DECORATION = re.compile(r"[\s'’$]|USD|ms$|tokens$")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
# Only abbreviations that have one meaning: CST, IST and BST each have several.
_ZONE_HOURS = {
    "UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9,
    "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip


class AmbiguousError(UnreadableError):
    """A value can be read in two ways, and nothing in its file says which."""


@lru_cache(maxsize=4096)
def plain_name(title: str) -> str:
    """Give `Run ID`, `runId` and `RUN-ID` as `run_id`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", title).strip("_").lower()


def is_nothing(value: Any) -> bool:
    return value is None or (type(value) is str and len(value) < 12 and value.strip().lower() in _NOTHING)


def to_label(value: Any) -> str | None:
    """Give an id or a name as text. A spreadsheet or pandas may have made a float of it."""
    if type(value) is float and value.is_integer():
        value = int(value)
    text = value if type(value) is str else as_text(value).strip('"')
    return unicodedata.normalize("NFC", text).strip() or None


def convert_column(
    name: str, cells: Sequence[Any], convert: Callable[[Any], Any], lines: Sequence[int], bad: dict[int, str]
) -> list[Any]:
    """Convert every cell that is filled. The cause of each failure goes to `bad`, under its row's index."""
    with suppress(BadRecordError, AmbiguousError):
        return [None if cell is None else convert(cell) for cell in cells]
    values: list[Any] = [None] * len(cells)
    for row, cell in enumerate(cells):
        try:
            values[row] = None if cell is None else convert(cell)
        except BadRecordError as error:
            bad.setdefault(row, f"{name}: {error}")
        except AmbiguousError as error:
            raise AmbiguousError(f"{name}: {error}", lines[row]) from None
    return values


@dataclass
class Spelling:
    """How one file writes dates and numbers: as the user said, or as its unambiguous values show."""

    date_order: str | None = None
    decimal: str | None = None
    has_semicolons: bool = False
    """Then it comes from a country where a point may separate thousands."""

    def learn(self, times: Iterable[Any], numbers: Iterable[Any]) -> None:
        if not self.date_order:
            matches = (_DAY_AND_MONTH.match(time) for time in times if type(time) is str)
            orders = {_evident_order(int(match[1]), int(match[3])) for match in matches if match}
            self.date_order = _only(orders)
        if not self.decimal:
            texts = {number for number in numbers if type(number) is str and not number.isdecimal()}
            self.decimal = _only({_evident_mark(_DECORATION.sub("", text)) for text in texts})

    def number(self, value: Any, *, is_whole: bool = False) -> float | None:
        if type(value) is str:
            if is_nothing(value):
                return None
            value = self._number_in(value, is_whole)
        elif type(value) not in (int, float):
            raise BadRecordError(f"{shown(value)} is not a number.")
        if not (abs(value) < 1e30 and isfinite(value)):
            raise BadRecordError("The number is not finite, or too large.")
        return float(value)

    def time(self, value: Any) -> datetime | None:
        if is_nothing(value):
            return None
        try:
            time = self._time(value)
            time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        except BadRecordError:
            raise
        except (ValueError, OverflowError, TypeError, ArithmeticError):
            raise BadRecordError(f"{shown(value)} is not a date. Write it as 2026-12-01T09:30:00Z.") from None
        if not 1971 <= time.year < 3000:
            raise BadRecordError(f"{shown(value)} is not between 1971 and 3000.")
        return time

    def _number_in(self, text: str, is_whole: bool) -> float:
        if text.isdecimal() or (text.startswith("0.") and text[2:].isdecimal()):
            return float(text)
        digits = _DECORATION.sub("", unicodedata.normalize("NFKC", text)).replace("−", "-")
        if _EITHER_MARK.fullmatch(digits):
            if is_whole and not (digits.endswith("000") and self.decimal):
                return float(re.sub("[.,]", "", digits))
            # A lone point is a decimal point, as every program writes it, unless the file shows otherwise.
            if not (mark := self.decimal or (None if "," in digits or self.has_semicolons else "point")):
                raise AmbiguousError(
                    f"{shown(text)} may have decimals or a thousands separator. "
                    "Say which mark is the decimal one, with --decimal comma or --decimal point."
                )
        else:
            mark = _evident_mark(digits) or "point"
        if not (_NUMBER.fullmatch(digits) and _GROUPED[mark].fullmatch(digits)):
            raise BadRecordError(f"{shown(text)} is not a number.")
        return float(
            digits.replace(",", "") if mark == "point" else digits.replace(".", "").replace(",", ".")
        )

    def _time(self, value: Any) -> datetime:
        if isinstance(value, date):
            return value if isinstance(value, datetime) else datetime.fromisoformat(value.isoformat())
        if type(value) is not str:
            return _from_number(value)
        text = value.strip()
        if text[4:5] == "-":
            with suppress(ValueError):
                return datetime.fromisoformat(text)
        if re.fullmatch(r"\d+([.,]\d+)?([eE]\+?\d+)?", text):
            return _from_number(int(text) if text.isdecimal() else float(text.replace(",", ".")))
        if match := _DAY_AND_MONTH.match(text):
            first, mark, second, year, rest = match.groups()
            order = (
                _evident_order(int(first), int(second)) or self.date_order or ("dmy" if mark == "." else None)
            )
            if not order and int(first) != int(second):
                raise AmbiguousError(
                    f"{shown(value)} may have the day or the month first. "
                    "Say which, with --date-order dmy or --date-order mdy."
                )
            day, month = (first, second) if order == "dmy" else (second, first)
            date(2000, int(month), int(day))
            text = f"{year if len(year) == 4 else '20' + year}-{month}-{day}{rest}"
        return _from_words(text)


def shown(value: Any) -> str:
    text = as_text(value)
    return f'"{text[:40]}…"' if len(text) > 40 else f'"{text}"'


def _only(seen: set[str | None]) -> str | None:
    return known.pop() if len(known := seen - {None}) == 1 else None


def _evident_order(first: int, second: int) -> str | None:
    return "dmy" if first > 12 >= second else "mdy" if second > 12 >= first else None


def _evident_mark(digits: str) -> str | None:
    return _only({mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(digits)} or {None})


def _from_number(number: float) -> datetime:
    if 25_569 < number < 110_000:  # A spreadsheet's count of days.
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if re.fullmatch(r"20\d{6}(\d{6})?", digits := str(number)):
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}")
    return to_time(number) or datetime.min.replace(tzinfo=UTC)


def _from_words(text: str) -> datetime:
    from dateutil import parser

    if len(text) > 80:
        raise ValueError(text)
    # dateutil reads GMT+2 as two hours behind, as POSIX does and nobody means.
    text = re.sub(r"(GMT|UTC)(?=[-+]\d)|\(.*\)$", "", re.sub("[年月]", "-", text).replace("日", " "))
    # It also fills in what a date lacks, which shows as a difference between two defaults.
    defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
    one, other = (parser.parse(text, default=each, tzinfos=_zone_seconds) for each in defaults)
    if one != other:
        raise ValueError(text)
    return one


def _zone_seconds(name: str | None, offset: int | None) -> int | None:
    if name is None or offset is not None:
        return offset
    if name not in _ZONE_HOURS:
        raise BadRecordError(
            f"The time zone {name} is unknown or has several meanings. Write an offset: +05:30."
        )
    return _ZONE_HOURS[name] * 3600
