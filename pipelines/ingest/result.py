"""What an ingest or an import did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

_REJECTS_KEPT = 20


@dataclass(frozen=True)
class Rejected:
    file: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.reason}"


@dataclass
class Imported:
    added: int = 0
    unchanged: int = 0
    """What the lake had already."""
    rejected: int = 0
    rejects: list[Rejected] = field(default_factory=list)
    """The first few. The `rejects` view has them all."""

    def reject(self, rejects: list[Rejected]) -> None:
        self.rejected += len(rejects)
        self.rejects += rejects[: _REJECTS_KEPT - len(self.rejects)]


@dataclass
class Ingested(Imported):
    updated: int = 0
    """Runs that a later state replaced."""
    qualified: int = 0
    """New runs whose id another run had."""
    deleted: int = 0
    """Runs left out because someone deleted them."""
    assumed_times: int = 0
    settled: int = 0
    verdicts: int = 0
    human_grades: int = 0
    files: int = 0
    unchanged_files: int = 0
    formats: Counter[str] = field(default_factory=Counter)
    """The number of runs added or updated from each format."""
    notes: list[str] = field(default_factory=list)
    previews: list["Preview"] = field(default_factory=list)
    """Of a dry run only."""


@dataclass(frozen=True)
class Preview:
    file: str
    formats: list[str]
    columns: dict[str, str]
    """For a table or the own format, the column that each field is read from."""
    runs: list[dict[str, Any]]
