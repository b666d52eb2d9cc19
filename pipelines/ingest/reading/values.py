"""Takes values of the wanted type out of a log. A side field of another type counts as absent."""

from ast import literal_eval
from collections.abc import Iterable
from math import inf
from typing import Any

import msgspec

from pipelines.run import as_text

_LARGEST_COUNT = 2**40
_decode = msgspec.json.decode


def parsed(value: Any) -> Any:
    """Give the object or array that a text holds as JSON, however often encoded. Else, the value itself."""
    if type(value) is str and value.startswith(("{", "[", '"{', '"[', '"\\"')):
        try:
            inner = _decode(value)
        except msgspec.DecodeError:
            return value
        return parsed(inner) if type(inner) is str else inner
    return value


def from_cell(value: Any) -> Any:
    """Read a field that is always an object or a list. pandas writes those to CSV as Python literals."""
    if type(value) is str and value.startswith(("{'", "[{'")):
        try:
            return _decode(msgspec.json.encode(literal_eval(value)))
        except (ValueError, SyntaxError, TypeError, MemoryError):
            return value
    return parsed(value)


def decoded(value: Any) -> Any:
    """Read a value that its producer always writes as JSON, be it a text or a number."""
    if type(value) is not str:
        return value
    try:
        return _decode(value)
    except msgspec.DecodeError:
        return value


def unquoted(value: Any) -> Any:
    """Read a text that may be encoded as JSON. One that merely reads as a number is still text."""
    return decoded(value) if type(value) is str and value.startswith('"') else value


def mapping(value: Any) -> dict[str, Any]:
    if type(value) is str:
        value = parsed(value)
    return value if type(value) is dict else {}


def sequence(value: Any) -> list[Any]:
    if type(value) is str:
        value = parsed(value)
    return value if type(value) is list else []


def mappings(value: Any) -> list[dict[str, Any]]:
    return [item for item in map(mapping, sequence(value)) if item]


def listed(record: dict[str, Any], *keys: str) -> list[dict[str, Any]]:
    """Give the rows of an API's page, or else the record itself as the only row."""
    return mappings(first(record, *keys)) or [record]


def dig(value: Any, *path: str) -> Any:
    for key in path:
        value = mapping(value).get(key)
    return value


def first(record: dict[str, Any], *keys: str) -> Any:
    """Give the first of these fields that is filled. Zero and false are values; an empty cell is not."""
    for key in keys:
        value = record.get(key)
        if value is not None and value != "":
            return value
    return None


def label(value: Any) -> str | None:
    """Give a name or an id as text."""
    if type(value) is str:
        return value or None
    return str(value) if type(value) is int else None


def number(value: Any) -> float | None:
    if value is None or type(value) is bool:
        return None
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if -inf < found < inf else None


def amount(value: Any) -> float | None:
    """Give a cost or a length of time, which cannot be negative."""
    found = number(value)
    return found if found is not None and 0 <= found < _LARGEST_COUNT else None


def count(value: Any) -> int | None:
    if type(value) is int and 0 <= value < _LARGEST_COUNT:
        return value
    found = amount(value)
    return None if found is None else int(found)


def total(values: Iterable[Any]) -> Any:
    """Add up the numbers that are known. With none, the total is unknown, not zero."""
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def error_text(error: Any) -> str | None:
    """Give the message of an error that was logged as text or as an object."""
    if type(error) is dict:
        error = error.get("message") or error.get("error_message") or error
    return as_text(error) if error else None
