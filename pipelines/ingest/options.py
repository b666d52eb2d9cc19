"""What the user said about the files, and the limits that no file may pass."""

import codecs
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta

from warehouse.errors import VerdictlakeError, did_you_mean

MAX_RECORD_BYTES = 128 * 2**20
MAX_NESTING = 200
MAX_SHEET_CELLS = 20_000_000
MAX_EXPANSION = 200
"""How many times its own size a compressed file may hold, once that is over `FREE_EXPANSION_BYTES`."""
FREE_EXPANSION_BYTES = 256 * 2**20
SETTLING_TIME = timedelta(hours=1)
"""How long a trace, or a file that ends in mid-record, must be quiet to count as finished."""

PART_BYTES = 24 * 2**20
PART_RECORDS = 50_000


class UnreadableError(VerdictlakeError):
    """A whole file cannot be read as it is. The message lacks the file's name."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line


class UnknownFormatError(UnreadableError):
    """A file is not recognised as any log."""


@dataclass(frozen=True)
class Options:
    format: str | None = None
    agent: str | None = None
    mapping: dict[str, str] = field(default_factory=dict)
    """Each field's column. An empty name says that no column holds the field."""
    date_order: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            raise VerdictlakeError(f'--date-order is dmy or mdy, not "{self.date_order}".')
        if self.decimal not in (None, "point", "comma"):
            raise VerdictlakeError(f'--decimal is point or comma, not "{self.decimal}".')
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise VerdictlakeError(f'--encoding: "{self.encoding}" is unknown. Try cp1252.') from None

    def check_names(self, fields: Collection[str], formats: Collection[str] = ()) -> None:
        given = [("--map", "field", name, fields) for name in self.mapping]
        for option, noun, name, known in [*given, ("--format", "format", self.format, formats)]:
            if name and name not in known:
                raise VerdictlakeError(
                    f'{option}: there is no {noun} "{name}".{did_you_mean(name, known)} '
                    f"There are: {', '.join(known)}. Nothing was read."
                )
