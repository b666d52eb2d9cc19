"""Reads the times that machines write: ISO 8601, and epoch numbers in any usual unit."""

from datetime import UTC, datetime, timedelta
from typing import Any

from pipelines.ingest.formats import BadRecordError
from pipelines.ingest.reading.values import number

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_YEAR_3000 = 32_503_680_000_000_000


def to_micros(value: Any) -> int | None:
    """Give microseconds since 1970. Nothing and zero, which producers write for "not yet", give None."""
    if not value:
        return None
    epoch = int(value) if type(value) is str and len(value) < 20 and value.isdecimal() else value
    if type(epoch) is not int:
        epoch = number(value)
    micros = _from_calendar(value) if epoch is None else _from_epoch(epoch)
    if not 0 <= micros < _YEAR_3000:
        raise BadRecordError(f"The time {value!r:.60} is not between 1970 and 3000.")
    return micros or None


def from_micros(micros: int | None) -> datetime | None:
    return None if micros is None else datetime.fromtimestamp(micros / 1e6, UTC)


def to_time(value: Any) -> datetime | None:
    return from_micros(to_micros(value))


def milliseconds_between(start: datetime | None, end: datetime | None) -> float | None:
    return (end - start) / timedelta(milliseconds=1) if start and end and end >= start else None


def _from_epoch(epoch: float) -> int:
    # From 1973 to 5138, no two units give numbers of the same size.
    if epoch >= 1e17:
        return int(epoch // 1000)
    return round(epoch * (1 if epoch >= 1e14 else 1000 if epoch >= 1e11 else 1_000_000))


def _from_calendar(value: Any) -> int:
    try:
        time = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except (TypeError, ValueError):
        raise BadRecordError(f"The time {value!r:.60} is neither ISO 8601 nor an epoch number.") from None
    return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND
