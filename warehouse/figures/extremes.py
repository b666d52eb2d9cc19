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
    days, open_places = snapshot.rows("figures/extreme_days", sign=sign, **filters), limit + 1
    parts: list[pa.Table] = []
    while days or not parts:
        # A day may have lost its extreme to a regrade. The more often that is so, the more are read at once.
        count = open_places * 2 ** max(len(parts) - 1, 0)
        batch, days = [row["day"] for row in days[:count]], days[count:]
        read = snapshot.narrowed_to([(day, day + timedelta(1)) for day in batch])
        parts.append(read.query("figures/extremes", days=batch, sign=sign, limit=limit, **filters))
        chosen = pa.concat_tables(parts).sort_by(order)[:limit]
        ranks = [(-sign * row["score"], row["started_at"]) for row in chosen.to_pylist()]
        if len(ranks) == limit:
            days = [row for row in days if (-sign * row["score"], row["day"]) > ranks[-1]]
        if days:
            open_places = limit - sum(rank > (-sign * days[0]["score"], days[0]["day"]) for rank in ranks)
    read = snapshot.narrowed_to([(time, time) for time in chosen["started_at"].to_pylist()])
    return read.query("figures/with_reasoning", chosen=chosen, sign=sign)
