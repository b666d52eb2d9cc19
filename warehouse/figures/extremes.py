"""An agent's best and worst runs ever, found without reading more of its history than is needed."""

from datetime import timedelta
from typing import Literal

import pyarrow as pa

from warehouse.snapshot import Snapshot


def extremes(snapshot: Snapshot, sign: Literal[1, -1], limit: int, **filters: str | None) -> pa.Table:
    """Give the lowest runs, or the highest if `sign` is -1. Of equal scores the latest comes first.

    The most promising days are read first, until no other can hold a run that would be chosen.
    """
    by_score = ("score", "ascending" if sign > 0 else "descending")
    order = [by_score, ("started_at", "descending"), ("run_id", "ascending")]
    days, count = snapshot.rows("figures/extreme_days", sign=sign, **filters), limit
    parts: list[pa.Table] = []
    while days or not parts:
        batch, days, count = [row["day"] for row in days[:count]], days[count:], 2 * count
        read = snapshot.narrowed_to([(day, day + timedelta(1)) for day in batch])
        parts.append(read.query("figures/extremes", days=batch, sign=sign, limit=limit, **filters))
        chosen = pa.concat_tables(parts).sort_by(order)[:limit]
        if len(chosen) == limit:
            (last,) = chosen[-1:].to_pylist()
            to_beat = (-sign * last["score"], last["started_at"])
            days = [row for row in days if (-sign * row["score"], row["day"]) > to_beat]
    read = snapshot.narrowed_to([(time, time) for time in chosen["started_at"].to_pylist()])
    return read.query("figures/with_reasoning", chosen=chosen, sign=sign)
