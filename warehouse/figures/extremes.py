"""An agent's best and worst runs ever, found without reading more of its history than is needed."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from warehouse.snapshot import Snapshot
from warehouse.tables.verdicts import VERDICTS

_FIRST_ROWS = 100_000
_GROWTH = 3


def extremes(snapshot: Snapshot, sign: Literal[1, -1], limit: int, **filters: str | None) -> pa.Table:
    """Give the lowest runs, or the highest if `sign` is -1.

    Of equal scores the latest comes first. So, going back in time, a run matters only if it beats all that
    would be left out, and once those found are all 0 (or all 1) no earlier one can.
    """
    order = [("score", "ascending" if sign > 0 else "descending"), ("started_at", "descending")]
    parts: list[pa.Table] = []
    bounds = {"above": -1.0, "below": 2.0}
    for start, stop in _back_in_time(snapshot):
        span = snapshot.narrowed(start, stop)
        values = {"start": start, "stop": stop, "sign": sign, "limit": limit}
        parts.append(span.query("figures/extremes", **values, **bounds, **filters))
        chosen = pa.concat_tables(parts).sort_by(order)[:limit]
        if len(chosen) == limit:
            bounds["below" if sign > 0 else "above"] = chosen["score"][-1].as_py()
            if bounds["below"] == 0 or bounds["above"] == 1:
                break
    if len(chosen):
        span = snapshot.narrowed(*pc.min_max(chosen["started_at"]).as_py().values())
    return span.query("figures/with_reasoning", chosen=chosen, sign=sign)


def _back_in_time(snapshot: Snapshot) -> Iterator[tuple[datetime, datetime]]:
    """Cut all of time into spans, the latest first, each with a few times the verdicts of the last."""
    stop, rows, wanted = datetime.max.replace(tzinfo=UTC), 0, _FIRST_ROWS
    files = snapshot.files(VERDICTS).values()
    for latest, count in sorted(((file.latest, file.rows) for file in files if file.latest), reverse=True):
        if rows >= wanted:
            yield latest, stop
            stop, rows, wanted = latest, 0, wanted * _GROWTH
        rows += count
    yield datetime.min.replace(tzinfo=UTC), stop
