"""A list of runs: filtered, searched, sorted and paged in SQL."""

import re
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

import polars as pl
import pyarrow as pa

from verdictlake.api import frame
from warehouse.errors import VerdictlakeError
from warehouse.figures.ranking import Ranking
from warehouse.figures.window import Window
from warehouse.snapshot import Snapshot

if TYPE_CHECKING:
    from verdictlake.api.slice import Slice

SORTS = ("worst", "best", "newest", "oldest", "slowest", "costliest")
SHOWS = ("graded", "failed", "ungraded", "all")
_FIELDS = ("version", "model", "status", "session_id", "pair_id", "tools")
_WHOLE_TEXT = 2**31 - 1


class RunList:
    def __init__(
        self,
        snapshot: Snapshot,
        view: "Slice | None",
        *,
        search: str | None = None,
        sort: str = "worst",
        show: str = "graded",
        arm: str | None = "production",
        where: str | None = None,
        day: date | str | None = None,
    ) -> None:
        for name, value, choices in (("sort", sort, SORTS), ("show", show, SHOWS)):
            if value not in choices:
                raise VerdictlakeError(f'`{name}` is "{value}", but must be one of {", ".join(choices)}.')
        search = (search or "").strip()
        self._snapshot = snapshot
        self._values = {
            **{name: getattr(view, name, None) for name in ("agent", "rubric", "judge")},
            **_span(view, day),
            **_condition(where),
            "search": "(?i)" + re.escape(search) if search else None,
            "sort": sort,
            "show": show,
            "arm": arm,
            "reads_runs": bool(search or where) or show in SHOWS[2:] or sort in SORTS[4:],
            "prefers_failures": show == "failed",
        }
        self._ranking = Ranking(snapshot, self._values)

    def count(self) -> int:
        return self._ranking.count()

    def rows(self, limit: int, offset: int = 0, characters: int = _WHOLE_TEXT) -> pl.DataFrame:
        """Give some of the runs, with each text cut to this many characters."""
        if limit < 0 or offset < 0:
            raise VerdictlakeError("`limit` and `offset` cannot be negative.")
        chosen = self._ranking.first(offset + limit).slice(offset)
        chosen = chosen.append_column("place", pa.arange(0, len(chosen)))
        starts = chosen["started_at"].to_pylist()
        same_days = self._snapshot.narrowed_to([(min(starts), max(starts))] if starts else [])
        return frame(same_days.query("evals/rows", chosen=chosen, characters=characters, **self._values))


def _span(view: "Slice | None", day: date | str | None) -> dict[str, datetime]:
    if day is None:
        if view is None:
            return {"start": datetime.min.replace(tzinfo=UTC), "stop": datetime.max.replace(tzinfo=UTC)}
        return {"start": view.window.start, "stop": view.window.stop}
    window = Window.parse("1d", day, view.window.tz if view else "UTC")
    return {"start": window.start, "stop": window.stop}


def _condition(where: str | None) -> dict[str, Any]:
    if not where:
        return {"field": None, "value": None, "pointers": [""]}
    field, equals, value = (part.strip() for part in where.partition("="))
    if not equals or not (field in _FIELDS or field.startswith("context.")):
        raise VerdictlakeError(
            f'"{where}" is no condition on a run. Write FIELD=VALUE, where the field is '
            f"{', '.join(_FIELDS)} or context.KEY."
        )
    # A dot in a key may be part of its name, or lead into an object.
    key = "/" + field.removeprefix("context.").replace("~", "~0").replace("/", "~1")
    return {"field": field, "value": value, "pointers": [key, key.replace(".", "/")]}
