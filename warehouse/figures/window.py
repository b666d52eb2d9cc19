"""A span of calendar days in a reporting time zone."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Self
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from warehouse.errors import VerdictlakeError
from warehouse.tables import TIME
from warehouse.zones import zone

USUAL_DAYS = (7, 30, 90)
MOST_DAYS = 36_500
_END_YEARS = range(1000, 9999)
_QUARTER_HOUR = 900


@dataclass(frozen=True)
class Window:
    days: int
    last_day: date
    tz: str = "UTC"

    @classmethod
    def parse(cls, length: str = "30d", end: date | str | None = None, tz: str = "UTC") -> Self:
        """Give the days that end with `end`, which by default is today in `tz`."""
        match = re.fullmatch(r"([0-9]{1,9})d", str(length))
        if not match or not 1 <= int(match[1]) <= MOST_DAYS:
            raise VerdictlakeError(
                f'The window "{length}" is not a number of days from 1d to {MOST_DAYS}d. Try 7d, 30d or 90d.'
            )
        return cls(int(match[1]), _day(datetime.now(UTC) if end is None else end, zone(tz)), tz)

    @property
    def length(self) -> str:
        return f"{self.days}d"

    @property
    def first_day(self) -> date:
        return self.last_day - timedelta(self.days - 1)

    @property
    def start(self) -> datetime:
        return self.start_of(self.first_day)

    @property
    def stop(self) -> datetime:
        """The first instant after the window."""
        return self.start_of(self.last_day + timedelta(1))

    @property
    def preceding(self) -> Self:
        return replace(self, last_day=self.first_day - timedelta(1))

    @property
    def with_preceding(self) -> Self:
        return replace(self, days=2 * self.days)

    @property
    def has_utc_days(self) -> bool:
        return all(self.start_of(day).time() == time() for day in self._days_and_next())

    def start_of(self, day: date) -> datetime:
        return datetime.combine(day, time(), zone(self.tz)).astimezone(UTC)

    def values(self) -> dict[str, Any]:
        """Give what a query needs to keep to the window and to find each row's day.

        Converting every row's time to the zone is slow. So time is cut into slots that never cross
        a local midnight, and `calendar` gives the day of each, with that day's bounds.
        """
        days = self._days_and_next()
        seconds = np.array([self.start_of(day).timestamp() for day in days], np.int64)
        midnights = (seconds - seconds[0]) // _QUARTER_HOUR
        quarters = int(np.gcd.reduce(midnights)) or 1
        of_slot = np.repeat(np.arange(self.days), np.diff(midnights) // quarters)
        instants = pa.array(seconds * 1_000_000, TIME)
        calendar = {
            "slot": np.arange(len(of_slot)),
            "day": np.array(days, "datetime64[D]")[of_slot],
            "day_start": instants.take(of_slot),
            "day_stop": instants.take(of_slot + 1),
        }
        return {
            "start": self.start,
            "stop": self.stop,
            "slot_seconds": quarters * _QUARTER_HOUR,
            "calendar": pa.table(calendar),
        }

    def _days_and_next(self) -> list[date]:
        return [self.first_day + timedelta(offset) for offset in range(self.days + 1)]

    def __str__(self) -> str:
        return f"{self.first_day} to {self.last_day} ({self.tz})"


def _day(end: date | str, tz: ZoneInfo) -> date:
    try:
        if isinstance(end, datetime):
            day = (end if end.tzinfo else end.replace(tzinfo=UTC)).astimezone(tz).date()
        else:
            day = date.fromisoformat(str(end))
        if day.year in _END_YEARS:
            return day
    except (ValueError, OverflowError):
        pass
    raise VerdictlakeError(f'The window cannot end on "{end}". Give a date such as 2026-12-31.')
