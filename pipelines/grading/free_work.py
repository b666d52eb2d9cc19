"""Runs the graders that cost nothing, in bulk. They need no claims: a double is dropped when it is stored."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from pipelines.executor import Cluster, start_workers
from pipelines.grading.builtin_judge import BuiltinJudge
from pipelines.grading.evidence import Evidence
from pipelines.grading.graders import IterationGrader
from pipelines.grading.recording import Records, Tally
from pipelines.grading.results import Result, Task
from pipelines.grading.work import Work, iterations_by_run, read_iterations
from pipelines.outages import through_outage
from pipelines.progress import Progress
from warehouse.snapshot import Snapshot
from warehouse.store import Store

_GRADINGS_PER_READ = 20_000
_RUNS_PER_READ = 4_000
_GRADINGS_PER_TASK = 2_000
_GRADINGS_PER_WRITE = 40_000
_GRADINGS_WORTH_WORKERS = 12_000

_Part = tuple[Work, pa.Table, pa.Table | None]


def grade_free(store: Store, work: Work, tally: Tally, progress: Progress, cluster: Cluster = None) -> None:
    held: list[Records] = []
    done = 0

    def write() -> None:
        decide = partial(Records.joined(held).store, seen_through=work.seen_through)
        tally.count(through_outage(lambda: store.write(decide), progress))
        held.clear()

    for records in _graded(_parts(store, work, progress), len(work), cluster):
        held.append(records)
        progress.update("Built-in graders", done := done + len(records.gradings), len(work))
        if sum(len(each.gradings) for each in held) >= _GRADINGS_PER_WRITE:
            write()
    if held:
        write()


def read_part(snapshot: Snapshot, work: Work) -> _Part:
    runs = work.read_runs(snapshot)
    compares = len(runs) and any(isinstance(judge.grader, IterationGrader) for judge in work.judges)
    return work, runs, read_iterations(snapshot, runs) if compares else None


def results_of(work: Work, runs: pa.Table, iteration_rows: pa.Table | None) -> Iterator[tuple[Task, Result]]:
    iterations = iterations_by_run(iteration_rows)
    judges = {judge.name: BuiltinJudge(judge, iterations) for judge in work.judges}
    run = None
    for task in work.tasks(runs):
        if task.run is not run:
            run, evidence = task.run, Evidence(task.run)
        yield task, judges[task.assignment.judge.name].grade(task, evidence)


def _records_of(part: _Part) -> Records:
    return Records.of(results_of(*part))


def _parts(store: Store, work: Work, progress: Progress) -> Iterator[_Part]:
    """Read many runs at once, since they are stored in groups, and hand them out in smaller parts."""
    for large in work.parts(min(_GRADINGS_PER_READ, _RUNS_PER_READ * max(len(work.judges), 1))):
        _, runs, iterations = through_outage(lambda: read_part(store.snapshot(), large), progress)  # noqa: B023
        for part in large.parts(_GRADINGS_PER_TASK):
            wanted = np.concatenate(
                [part.rows[name].drop_null().to_numpy() for name in ("row_id", "paired_row_id")]
            )
            own_rows = part.rows.take(
                np.arange(len(part))
            )  # A slice would be sent with all that it was cut from.
            yield (
                replace(part, rows=own_rows),
                runs.filter(np.isin(runs["row_id"].to_numpy(), wanted)),
                iterations,
            )


def _graded(parts: Iterator[_Part], count: int, cluster: Cluster) -> Iterator[Records]:
    if not count or (cluster is None and count < _GRADINGS_WORTH_WORKERS):
        yield from map(_records_of, parts)
        return
    with start_workers(cluster=cluster) as workers:
        running: deque[Future[Records]] = deque()
        for part in parts:
            running.append(workers.executor.submit(_records_of, part))
            if len(running) > 4 * workers.count:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
