"""The parts of `Lake`, one module per job.

A part imports its pipeline inside its methods, so that reading a lake loads none of them.
"""

from datetime import UTC, date, datetime

import polars as pl
import pyarrow as pa

from warehouse.errors import VerdictlakeError
from warehouse.store import Store


class LakePart:
    store: Store


def frame(rows: pa.Table) -> pl.DataFrame:
    return pl.DataFrame(rows)


def check_limit(limit: int) -> None:
    if limit < 1:
        raise VerdictlakeError(f"The limit is {limit}, but must be 1 or more.")


def instant(value: str | date | None, usage: str) -> datetime | None:
    """Read an option's date or time, which is in UTC unless it has a zone."""
    if value is None:
        return None
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        raise VerdictlakeError(f'{usage} such as 2026-12-01, not "{value}".') from None
    return moment.replace(tzinfo=moment.tzinfo or UTC)
