"""What a check has to look at."""

from dataclasses import dataclass
from typing import Any

from warehouse.snapshot import Snapshot


@dataclass(frozen=True)
class News:
    lake: Snapshot
    checked: int
    """Verdicts with a higher `sequence` are new."""
    touched: list[dict[str, Any]]
    """The rows of `alerts/touched`."""
