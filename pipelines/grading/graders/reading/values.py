"""Compares text and arguments by what they mean, not by how they were written."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, time
from decimal import Decimal
from typing import Any

import msgspec

from pipelines.run import as_text

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?")
_NUMBER_IN_TEXT = re.compile(r"(?<![\w.,])(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?(?![.,]?\d)")
_TYPOGRAPHY = str.maketrans("‘’“”–−", "''\"\"--", "*`")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def parsed(value: Any) -> Any:
    """Give JSON that a log kept as text as the value that it encodes."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(value)
    return value


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Give each scalar inside a value, with the key that it stands under."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(inner, str(name))
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, key)
    elif value is not None:
        yield key, value


def plain(text: str) -> str:
    """Drop case, spacing, emphasis and the formatting of numbers."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    text = " ".join(text.translate(_TYPOGRAPHY).casefold().split())
    return _NUMBER_IN_TEXT.sub(lambda n: n[1].replace(",", "") + (n[2] or "").rstrip("0").rstrip("."), text)


def names(value: Any, name: str) -> bool:
    """Say whether a value holds a name as a whole: `web-1` is not in `web-10` or `web-1-b`."""
    pattern = re.compile(rf"(?<![a-z0-9_])(?<![a-z0-9]-){re.escape(plain(name))}(?![a-z0-9_]|[-.]\d|-[a-z])")
    return any(pattern.search(plain(as_text(leaf))) for _, leaf in leaves(parsed(value)))


def canonical(value: Any) -> Any:
    """Give a form that is equal for `7` and `"7.0"`, `true` and `"True"`, or two spellings of one instant."""
    value = parsed(value)
    if isinstance(value, dict):
        return {key: canonical(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list):
        return [canonical(inner) for inner in value]
    text = as_text(value).strip()
    if (isinstance(value, int | float) and not isinstance(value, bool)) or _NUMBER.fullmatch(text):
        return Decimal(str(value).replace(",", ""))
    if _ISO_DAY.match(text):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(text)
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
            return moment.date() if moment.time() == time() else moment
    return " ".join(text.casefold().split())


def satisfies(actual: Any, wanted: Any) -> bool:
    """Compare canonical values. Lists may be in any order, and objects may have more keys than wanted."""
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and all(
            key in actual and satisfies(actual[key], inner) for key, inner in wanted.items()
        )
    if not isinstance(wanted, list):
        return bool(actual == wanted or actual == [wanted])
    left = list(actual) if isinstance(actual, list) else [actual]
    # The most demanding items choose first, so that a laxer one does not take their only match.
    for item in sorted(wanted, key=lambda item: -len(item) if isinstance(item, dict) else 0):
        place = next((place for place, other in enumerate(left) if satisfies(other, item)), None)
        if place is None:
            return False
        del left[place]
    return not left


def brief(value: Any, limit: int = 200) -> str:
    text = as_text(value)
    return text if len(text) <= limit else f"{text[:limit]}…"
