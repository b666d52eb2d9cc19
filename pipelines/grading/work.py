"""A list of gradings to do, small enough to hold for a million runs. The runs are read a part at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Self
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.grading.config import Judge
from pipelines.grading.results import Assignment, Task
from pipelines.run import Run
from pipelines.run_rows import from_rows
from warehouse.snapshot import Snapshot

_ITERATIONS_WITHIN = timedelta(days=7)


@dataclass(frozen=True)
class Work:
    rows: pa.Table
    """`row_id`, `paired_row_id`, `started_at`, `attempt` and `assignment`, an index. In the runs' order."""
    assignments: Sequence[Assignment]
    seen_through: int
    """The sequence of the latest grading when the list was made."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def judges(self) -> list[Judge]:
        used = (
            self.assignments[index].judge for index in sorted(pc.unique(self.rows["assignment"]).to_pylist())
        )
        return list({judge.name: judge for judge in used}.values())

    def of(self, is_wanted: Callable[[Judge], bool]) -> Self:
        wanted = np.array([is_wanted(each.judge) for each in self.assignments], bool)
        return replace(self, rows=self.rows.filter(wanted[self.rows["assignment"].to_numpy()]))

    def by_judge(self) -> Iterator[tuple[Judge, Self]]:
        for judge in self.judges:
            yield judge, self.of(lambda other, name=judge.name: other.name == name)  # type: ignore[misc]

    def parts(self, size: int) -> Iterator[Self]:
        for start in range(0, len(self), size):
            yield replace(self, rows=self.rows.slice(start, size))

    def spread(self, count: int) -> Self:
        """Give at most this many, evenly from first to last."""
        picks = np.unique(np.linspace(0, len(self) - 1, min(count, len(self))).astype(int))
        return replace(self, rows=self.rows.take(picks))

    def read_runs(self, snapshot: Snapshot) -> pa.Table:
        """Give rows of `current_runs`. One that was replaced or deleted since the list was made is absent."""
        first, last = pc.min_max(self.rows["started_at"]).as_py().values()
        runs = snapshot.query("grading/runs", wanted=self.rows.select(["row_id"]), first=first, last=last)
        if partners := self.rows["paired_row_id"].drop_null():
            runs = pa.concat_tables(
                [runs, snapshot.query("grading/partners", wanted=pa.table({"row_id": partners}))]
            )
        return runs

    def tasks(self, stored: pa.Table) -> list[Task]:
        states = zip(from_rows(stored), stored["content_hash"].to_pylist(), strict=True)
        runs = dict(zip(stored["row_id"].to_pylist(), states, strict=True))
        tasks: list[Task] = []
        prefix, now = uuid4().hex[:14], datetime.now(UTC)
        names = ("row_id", "paired_row_id", "attempt", "assignment")
        for row_id, paired_row_id, attempt, index in zip(
            *(self.rows[name].to_pylist() for name in names), strict=True
        ):
            if row_id in runs and (paired_row_id is None or paired_row_id in runs):
                (run, content), (paired, paired_content) = runs[row_id], runs.get(paired_row_id, (None, 0))
                grading_id = f"{prefix}-{len(tasks)}"
                tasks.append(
                    Task(
                        grading_id,
                        self.assignments[index],
                        run,
                        paired,
                        content ^ paired_content,
                        attempt,
                        now,
                    )
                )
        return tasks


def read_iterations(snapshot: Snapshot, stored: pa.Table) -> pa.Table:
    """Give the other answers to the same request as each run's, named by `iteration_of`."""
    first, last = pc.min_max(stored["started_at"]).as_py().values()
    asked = stored.select(["run_id"])
    span = {
        "first": first - _ITERATIONS_WITHIN,
        "last": last + _ITERATIONS_WITHIN,
        "within": _ITERATIONS_WITHIN,
    }
    return snapshot.query("grading/iterations", asked=asked, **span)


def iterations_by_run(rows: pa.Table | None) -> dict[str, list[Run]]:
    iterations = defaultdict(list)
    if rows is not None:
        for run_ids, run in zip(rows["iteration_of"].to_pylist(), from_rows(rows), strict=True):
            for run_id in run_ids:
                iterations[run_id].append(run)
    return iterations


def latest_grading(snapshot: Snapshot) -> int:
    return int(snapshot.rows("grading/latest_grading")[0]["sequence"])
