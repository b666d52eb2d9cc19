"""The order of a list of runs, found without reading more of its span than is needed."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from threading import Lock
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from warehouse import daily_sums
from warehouse.snapshot import Snapshot
from warehouse.tables.verdicts import VERDICTS

_RANKED_AT_ONCE = 1_000
_FEW_VERDICTS = 200_000
_LATEST_DAYS = (8, 32)


class Ranking:
    """Remembers the order of its first runs, so that the next page costs the same in a lake of any size."""

    def __init__(self, snapshot: Snapshot, values: dict[str, Any]) -> None:
        """`values` are those of `evals/ranking`."""
        self._snapshot = snapshot
        self._values = values
        self._is_of_verdicts_alone = not values["reads_runs"] and values["show"] == "graded"
        self._first: pa.Table | None = None
        self._total: int | None = None
        self._lock = Lock()  # The app's viewers share one list.

    def count(self) -> int:
        with self._lock:
            if self._total is None and self._is_count_stored():
                self._total = self._whole_days().rows("evals/stored_count", **self._values)[0]["total"]
            return self._rank_all(1) if self._total is None else self._total

    def first(self, needed: int) -> pa.Table:
        """Give the `run_id` and `started_at` of the list's first runs."""
        with self._lock:
            if not self._knows(needed):
                for start in self._later_starts():
                    self._first = self._first_since(start, needed)
                    if self._knows(needed):
                        break
                else:
                    self._rank_all(needed)
            assert self._first is not None
            return self._first.select(["run_id", "started_at"]).slice(0, needed)

    def _knows(self, needed: int) -> bool:
        return self._first is not None and (len(self._first) >= needed or len(self._first) == self._total)

    def _rank_all(self, needed: int) -> int:
        self._first = self._rank(self._values["start"], needed)
        self._total = total = int(self._first["total"][0].as_py()) if len(self._first) else 0
        return total

    def _rank(self, start: datetime, needed: int) -> pa.Table:
        values = self._values | {"start": start, "limit": max(2 * needed, _RANKED_AT_ONCE)}
        return self._snapshot.narrowed(start, self._values["stop"]).query("evals/ranking", **values)

    def _first_since(self, start: datetime, needed: int) -> pa.Table:
        """Give the runs of the latest days that no earlier run can outrank. Of equals, the later is first."""
        ranked = self._rank(start, needed)
        if self._values["sort"] == "newest":
            return ranked
        (earlier,) = self._whole_days().rows("evals/best_rank", before=start, **self._values)
        return ranked.filter(pc.field("rank") <= earlier["rank"])

    def _later_starts(self) -> Iterator[datetime]:
        """Give the starts of ever longer ends of the span, while each is a small part of it."""
        values = self._values
        is_bounded = values["sort"] in ("worst", "best") and values["arm"] == "production"
        if not (self._is_of_verdicts_alone and (is_bounded or values["sort"] == "newest")):
            return
        stored = self._snapshot.files(VERDICTS).values()
        files = [file for file in stored if file.may_hold(values["start"], values["stop"])]
        if sum(file.rows for file in files) > _FEW_VERDICTS:
            first = max(values["start"], min(file.earliest or values["start"] for file in files))
            last = min(values["stop"], max(file.latest or values["stop"] for file in files))
            yield from (last - timedelta(days) for days in _LATEST_DAYS if 3 * days < (last - first).days)

    def _whole_days(self) -> Snapshot:
        start = self._values["start"]
        return self._snapshot.narrowed(datetime.combine(start, time(), start.tzinfo), self._values["stop"])

    def _is_count_stored(self) -> bool:
        values = self._values
        return (
            self._is_of_verdicts_alone
            and (values["arm"], values["judge"], values["rubric"]) == ("production", None, None)
            and values["start"].time() == time()
            and values["stop"].time() == time()
            and daily_sums.are_current(self._snapshot.commit)
        )
