"""Looks up a judge's quotes in the run."""

import re
from functools import cached_property
from typing import Any

from pipelines.models.masking import MASK
from pipelines.run import Run, as_text

_GAP = re.compile(rf"\.\.\.|…|{re.escape(MASK)}")
_ESCAPES = re.compile(r"\\+[nrt]?")


class Evidence:
    def __init__(self, run: Run) -> None:
        self._run = run

    def look_up(self, quote: str) -> dict[str, Any]:
        place = next((place for place, text in self._texts if quote in text), None)
        if place is None and (pieces := [piece for piece in map(_bare, _GAP.split(quote)) if piece]):
            place = next((place for place, text in self._bare_texts if _holds_in_order(text, pieces)), None)
        return {"quote": quote, "is_found": place is not None, "place": place}

    @cached_property
    def _texts(self) -> list[tuple[str, str]]:
        run = self._run
        steps = [
            (f"step {position}", "\n".join(map(as_text, (step.name, step.input, step.output, step.error))))
            for position, step in enumerate(run.steps, 1)
        ]
        first = [(name, as_text(getattr(run, name))) for name in ("output", "input", "error")]
        return (
            first + steps + [(name, as_text(getattr(run, name) or None)) for name in ("context", "expected")]
        )

    @cached_property
    def _bare_texts(self) -> list[tuple[str, str]]:
        return [(place, _bare(text)) for place, text in self._texts]


def _bare(text: str) -> str:
    """Drop what changes when text is quoted or put into JSON: spaces, escapes, case and quotation marks."""
    return "".join(_ESCAPES.sub("", text).split()).replace('"', "").casefold()


def _holds_in_order(text: str, pieces: list[str]) -> bool:
    position = 0
    for piece in pieces:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return True
