"""Reads stretches of time from a question's words and from a tool's arguments. All times are UTC."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from dateutil.parser import parse
from dateutil.relativedelta import relativedelta

from pipelines.grading.graders.reading.figures import MONTH, NUMBER_WORDS
from pipelines.grading.graders.reading.values import parsed
from pipelines.run import Run

DAY = timedelta(days=1)
_UNITS = {
    "minute": relativedelta(minutes=1),
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
_LETTERS = {"m": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year"}
_UNIT = "|".join(_UNITS)
_ISO = r"\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d(?::[\d.]+)?(?:z|[+-]\d\d:?\d\d)?)?"
_DATE = rf"(?:{_ISO}|(?:{MONTH}\.? \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)? {MONTH})(?:,? \d{{4}})?)\b"

_BETWEEN = re.compile(rf"\b({_DATE}) ?(?:and|to|through|until|–|\.\.|/) ?({_DATE})")
_SINCE = re.compile(rf"\bsince ({_DATE})")
_RELATIVE = re.compile(
    rf"\b(last|past|previous|this) (?:(\d{{1,4}}|{'|'.join(NUMBER_WORDS)}) ?)?(?:({_UNIT})s?|(mo|[mhdwy]))\b"
)
_NAMED_MONTH = re.compile(rf"\b(?:(?:in|during|for) ({MONTH})\b(?![ ,]*\d)|(?<!\d )({MONTH}),? (\d{{4}})\b)")
_QUARTER = re.compile(r"\bq([1-4]),? (\d{4})\b")
_YEAR = re.compile(r"\b(?:in|during) ((?:19|20)\d\d)\b(?!-)")
_LENGTH = re.compile(rf"(?:now ?-|-|pt?)? ?(\d{{1,6}}) ?(?:({_UNIT})s?|(mo|[mhdwy]))(?: ago)?")

_START_KEY = re.compile(r"(?:^|_)(?:start|from|since|after|begin|gte?|earliest)(?:_|$|date|time)")
_END_KEY = re.compile(r"(?:^|_)(?:end|to|until|before|lte?|latest)(?:_|$|date|time)")
_MAY_BE_TIME = re.compile(rf"{_UNIT}|\d{{4}}-\d\d|\d(?:mo|[mhdwy])\b|\b(?:{MONTH}|q[1-4]|\d{{10,13}})\b")
_LENGTH_KEY = re.compile(rf"(?:^|_)({_UNIT})s(?:_|$)")


class Period(NamedTuple):
    start: datetime
    end: datetime
    """The first instant that is outside."""

    @property
    def length(self) -> timedelta:
        return self.end - self.start

    def __str__(self) -> str:
        if self.start == _floor(self.start, "day") and self.end == _floor(self.end, "day"):
            return f"{self.start:%Y-%m-%d} to {self.end - DAY:%Y-%m-%d}"
        return f"{self.start:%Y-%m-%d %H:%M} to {self.end:%Y-%m-%d %H:%M}"


def time_of(run: Run) -> datetime:
    """Give the moment that "now" meant for the agent: a test may fix it in `context.now`."""
    started_at = run.started_at or datetime.now(UTC)
    started_at = started_at.astimezone(UTC) if started_at.tzinfo else started_at.replace(tzinfo=UTC)
    return _moment(run.context.get("now"), started_at) or started_at


def readings(text: str, now: datetime) -> list[Period]:
    """Give each fair reading of the first period that a text names. "Last week" has several."""
    text = text.lower().replace("_", " ")
    with suppress(ValueError, OverflowError):
        if between := _BETWEEN.search(text):
            end = _moment(between[2], now, is_end=True)
            start = end and _moment(between[1], end)
            if start and end:
                return [Period(start if start < end else start - _UNITS["year"], end)]
        if (since := _SINCE.search(text)) and (start := _moment(since[1], now)):
            return [Period(start if start < now else start - _UNITS["year"], now)]
        if relative := _RELATIVE.search(text):
            return _relative(relative[1], relative[2], relative[3] or _LETTERS[relative[4]], now)
        return _named(text, now)
    return []


def _relative(word: str, count: str | None, unit: str, now: datetime) -> list[Period]:
    length = _UNITS[unit] * (
        1 if not count else int(count) if count.isdigit() else NUMBER_WORDS.index(count) + 1
    )
    starts = [_floor(now, unit)]
    if unit == "week":  # For some a week starts on Sunday.
        starts.append(_floor(now + DAY, unit) - DAY)
    if word == "this":
        return [Period(start, now) for start in starts if start < now]
    whole = [Period(start - length, start) for start in starts]
    trailing = [Period(now - length, now)]
    if unit not in ("minute", "hour"):
        today = _floor(now, "day")
        trailing += [Period(today - length, today), Period(today + DAY - length, today + DAY)]
    periods = trailing if word == "past" else trailing + whole if count else whole + trailing
    return [period for period in periods if period.length]


def _named(text: str, now: datetime) -> list[Period]:
    today = _floor(now, "day")
    if month := _NAMED_MONTH.search(text):
        start = parse(month[1] or month[2], default=_floor(now, "year"))
        start = start.replace(year=int(month[3]) if month[3] else now.year - (start > now))
        return [Period(start, start + _UNITS["month"])]
    if quarter := _QUARTER.search(text):
        start = datetime(int(quarter[2]), int(quarter[1]) * 3 - 2, 1, tzinfo=UTC)
        return [Period(start, start + _UNITS["quarter"])]
    if year := _YEAR.search(text):
        start = datetime(int(year[1]), 1, 1, tzinfo=UTC)
        return [Period(start, start + _UNITS["year"])]
    if "yesterday" in text:
        return [Period(today - DAY, today)]
    return [Period(today, today + DAY)] if text.strip() == "today" else []


def periods_sent(arguments: Any, now: datetime) -> Iterator[list[Period]]:
    """Give each period in a call's arguments, as its readings."""
    arguments = parsed(arguments)
    if isinstance(arguments, str):
        yield from _periods_in_text(arguments, now)
    elif isinstance(arguments, list):
        start, end = arguments if len(arguments) == 2 else (None, None)
        if isinstance(start, str) and _moment(start, now) and _moment(end, now):
            yield from periods_sent({"start": start, "end": end}, now)
        else:
            for inner in arguments:
                yield from periods_sent(inner, now)
    elif isinstance(arguments, dict):
        start = end = None
        for key, value in arguments.items():
            key = _snake(key)
            if _START_KEY.search(key) and (moment := _moment(value, now)):
                start = moment
            elif _END_KEY.search(key) and (moment := _moment(value, now, is_end=True)):
                end = moment
            elif (unit := _LENGTH_KEY.search(key)) and str(value).isdigit():
                yield from _periods_in_text(f"{value} {unit[1]}", now)
            else:
                yield from periods_sent(value, now)
        if start and start < (end or now):
            yield [Period(start, end or now)]


def _periods_in_text(text: str, now: datetime) -> Iterator[list[Period]]:
    text = text.strip().lower()
    if length := _LENGTH.fullmatch(text):
        unit = "month" if re.fullmatch(r"p\d+m", text) else length[2] or _LETTERS[length[3]]
        text = f"past {length[1]} {unit}"
    elif interval := re.search(rf"interval '?(\d+)'? ({_UNIT})", text):
        text = f"past {interval[1]} {interval[2]}"
    elif re.fullmatch(r"\d{4}-\d\d", text) and (start := _moment(f"{text}-01", now)):
        yield [Period(start, start + _UNITS["month"])]
    if dates := sorted(re.findall(_ISO, text)):  # One day, or the bounds in a query.
        start, end = _moment(dates[0], now), _moment(dates[-1], now, is_end=True)
        end = now if len(dates) == 1 and re.search(r">|\bsince\b", text) else end
        if start and end and start < end:
            yield [Period(start, end)]
    elif found := readings(text, now):
        yield found


def means_the_same_period(key: str, wanted: dict[str, Any], actual: dict[str, Any], run: Run) -> bool:
    """Say whether an expected argument that spans time was sent in other words, or as explicit dates."""
    if not _MAY_BE_TIME.search(f"{key} {wanted[key]}".lower()):
        return False
    now = time_of(run)
    is_bound = _START_KEY.search(_snake(key)) or _END_KEY.search(_snake(key))
    if is_bound and key in actual:
        return False
    expected = [
        period for found in periods_sent(wanted if is_bound else {key: wanted[key]}, now) for period in found
    ]
    sent = periods_sent({key: actual[key]} if key in actual else actual, now)
    return any(period in expected for found in sent for period in found)


def _moment(value: Any, now: datetime, *, is_end: bool = False) -> datetime | None:
    """Read an instant. A date with no time that ends a period includes its whole day."""
    text = str(value).strip().lower()
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d{10}(?:\d{3}|\.\d+)?", text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
        if text == "now":
            return now
        if length := _LENGTH.fullmatch(text):
            return now - _UNITS[length[2] or _LETTERS[length[3]]] * int(length[1])
        if text in ("today", "yesterday"):
            return _floor(now, "day") + DAY * (is_end - (text == "yesterday"))
        if re.fullmatch(_DATE, text):
            is_iso = text[4:5] == "-"  # Reading it as such is far quicker.
            moment = (
                datetime.fromisoformat(text.upper()) if is_iso else parse(text, default=_floor(now, "day"))
            )
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
            return moment + DAY if is_end and ":" not in text else moment
    return None


def _floor(moment: datetime, unit: str) -> datetime:
    moment = moment.replace(second=0, microsecond=0)
    if unit in ("minute", "hour"):
        return moment if unit == "minute" else moment.replace(minute=0)
    day = moment.replace(hour=0, minute=0)
    if unit in ("day", "week"):
        return day - DAY * (day.weekday() if unit == "week" else 0)
    months = _UNITS[unit].months or 12
    return day.replace(day=1, month=day.month - (day.month - 1) % months)


def _snake(key: Any) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", str(key)).lower()
