"""Text from a run, made readable, with the judges' quotes marked where they stand."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from markupsafe import Markup

from pipelines.run import as_text

_AROUND_QUOTE = 200
_ONE_LINE = 90


def passage(value: Any, quotes: Sequence[str] = (), limit: int = 20_000, is_data: bool = False) -> Markup:
    """Show a value. Past `limit` characters, show its two ends and what is quoted."""
    text = _spaced(as_text(value)) if is_data or not isinstance(value, str) else value
    marks = _merged([match.span() for quote in quotes if (match := _find(quote, text))])
    parts: list[str] = []
    position = 0
    for start, stop in _kept(len(text), marks, limit):
        if start > position:
            gap = f"… {start - position:,} characters are left out here …"
            parts.append(Markup('<span class="vl-gap">{}</span>').format(gap))
        parts += _marked(text, start, stop, marks)
        position = stop
    kind = "vl-block" if is_data or not isinstance(value, str) else "vl-text"
    return Markup('<div class="{}">{}</div>').format(kind, Markup().join(parts))


def preview(value: Any, limit: int = 160) -> str:
    """Give the beginning of a value, on one line."""
    line = " ".join(as_text(value)[: 4 * limit].split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def _spaced(text: str) -> str:
    # This moves only the space between tokens, so 40.00 stays 40.00.
    if text.lstrip()[:1] in ("{", "["):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.format(text, indent=2 if len(text) > _ONE_LINE else 0)
    return text


def _find(quote: str, text: str) -> re.Match[str] | None:
    # The judge saw JSON spaced another way, and may have changed the case.
    pattern = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", quote))) or "(?!)"
    # A quoted 25 is the one that stands alone, not the end of 2025 or 3.25.
    alone = rf"(?<!\w)(?<!\d[.,]){pattern}(?!\w|[.,]\d)"
    return re.search(alone, text, re.IGNORECASE) or re.search(pattern, text, re.IGNORECASE)


def _kept(length: int, marks: list[tuple[int, int]], limit: int) -> list[tuple[int, int]]:
    if length <= limit:
        return [(0, length)]
    around = [(max(start - _AROUND_QUOTE, 0), min(stop + _AROUND_QUOTE, length)) for start, stop in marks]
    return _merged([(0, limit // 2), *around, (length - limit // 2, length)])


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, stop in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(stop, merged[-1][1])
        else:
            merged.append((start, stop))
    return merged


def _marked(text: str, start: int, stop: int, marks: list[tuple[int, int]]) -> Iterator[str]:
    for first, last in marks:
        if start <= first and last <= stop:
            yield text[start:first]
            yield Markup("<mark>{}</mark>").format(text[first:last])
            start = last
    yield text[start:stop]
