"""Runs an ingest: hands tasks to workers, and commits their results in the order read."""

import os
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import chain, islice
from typing import Any

import polars as pl

from pipelines.executor import Cluster, start_workers
from pipelines.ingest.bookmarks import Bookmarks
from pipelines.ingest.commit import RowNumbers, commit_staged
from pipelines.ingest.feed import Feed, Task
from pipelines.ingest.options import Options, UnknownFormatError
from pipelines.ingest.parts import Reject
from pipelines.ingest.result import Ingested
from pipelines.ingest.settling import settle_runs
from pipelines.ingest.sources import Source
from pipelines.ingest.staging import Staged, stage_chunks, stage_in_own_process
from pipelines.progress import Progress
from warehouse.store import Store

TASKS_PER_COMMIT = 8
_TASKS_WITHOUT_WORKERS = 2
_DEFAULT_WORKERS = 4


def ingest(
    store: Store,
    sources: Sequence[Source],
    frames: Sequence[Any],
    options: Options,
    workers: int | None,
    cluster: Cluster,
    progress: Progress,
) -> Ingested:
    store.create()
    job = _Job(store, sources, options)
    total = sum(source.size for source in sources)
    group: list[tuple[Task, Staged]] = []
    for task, staged in job.stage(job.feed.tasks(sources, frames), workers, cluster):
        job.feed.refusals = staged.refusals | job.feed.refusals
        group.append((task, staged))
        progress.update("Reading", task.bytes_done, total)
        if len(group) == TASKS_PER_COMMIT:
            job.commit(group)
            group = []
    if group:
        job.commit(group)
    result = job.finish()
    for note in result.notes:
        progress.say(note)
    if result.verdicts:
        from pipelines.alerts import after_job

        after_job(store, progress)
    return result


class _Job:
    def __init__(self, store: Store, sources: Sequence[Source], options: Options) -> None:
        snapshot = store.snapshot()
        self.feed = Feed(options, Bookmarks(snapshot.rows("ingest/bookmarks")))
        self._store, self._options = store, options
        self._first_sequence = snapshot.commit.number + 1
        self._commits = 0
        self._row_numbers = RowNumbers()
        self._result = Ingested(files=len(sources))
        self._qualified_ids: list[str] = []
        self._bystanders = {source.name for source in sources if not source.is_meant_as_log}
        self._skipped: list[str] = []
        self._reported: set[str] = set()

    def stage(
        self, tasks: Iterator[Task], count: int | None, cluster: Cluster
    ) -> Iterator[tuple[Task, Staged]]:
        first = deque(islice(tasks, _TASKS_WITHOUT_WORKERS + 1))
        is_small = len(first) <= _TASKS_WITHOUT_WORKERS
        calls = self._calls(chain((first.popleft() for _ in range(len(first))), tasks))
        count = count or min(os.cpu_count() or 1, _DEFAULT_WORKERS)
        if cluster is None and (is_small or count == 1):
            for task, arguments in calls:
                yield task, stage_chunks(*arguments)
            return
        stage = stage_in_own_process if cluster is None else stage_chunks
        waiting: deque[tuple[Task, Future[Staged]]] = deque()
        with start_workers(count - 1, cluster) as workers, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # Dask's advice to its own users.
            for task, arguments in calls:
                busy = [future for _, future in waiting if not future.done()]
                if len(busy) > workers.count and cluster is None:
                    # This process is one of the workers, which spares starting and feeding another.
                    future: Future[Staged] = Future()
                    future.set_result(stage_chunks(*arguments))
                else:
                    if len(busy) > workers.count:
                        wait(busy, return_when=FIRST_COMPLETED)
                    future = workers.executor.submit(stage, *arguments)
                waiting.append((task, future))
                while waiting and waiting[0][1].done():
                    yield waiting[0][0], waiting.popleft()[1].result()
            while waiting:
                yield waiting[0][0], waiting.popleft()[1].result()

    def _calls(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, tuple[Any, ...]]]:
        for number, task in enumerate(tasks):
            chunks, task.chunks = task.chunks, []
            sequence = self._first_sequence + number // TASKS_PER_COMMIT
            yield task, (chunks, self._options, self._store.location, sequence, number)

    def commit(self, group: list[tuple[Task, Staged]]) -> None:
        results = [staged for _, staged in group]
        states = self._row_numbers.number(pl.concat(pl.DataFrame(each.states) for each in results))
        bookmarks = [
            each for task, _ in group for each in task.bookmarks if each.file not in self.feed.refusals
        ]
        for bookmark in bookmarks:
            bookmark.has_made_ids |= bookmark.file in self._row_numbers.files
        # A file that is refused gets that one reject: others would only hide the cause.
        for each in results:
            each.rejects = [reject for reject in each.rejects if reject[0] not in self.feed.refusals]
        rejects = [
            reject for task, _ in group for reject in task.rejects if reject[0] not in self.feed.refusals
        ]
        rejects += self._new_refusals()
        sequence = self._first_sequence + self._commits
        outcome = commit_staged(self._store, results, states, sequence, bookmarks, rejects)
        self._commits += 1
        for name, count in outcome.counts.items():
            setattr(self._result, name, getattr(self._result, name) + count)
        self._result.formats += outcome.formats
        self._result.reject(outcome.rejects)
        self._qualified_ids += outcome.qualified_ids[:1]

    def _new_refusals(self) -> list[tuple[str, Reject]]:
        rejects = []
        for file, error in self.feed.refusals.items():
            if file in self._reported:
                continue
            self._reported.add(file)
            if file in self._bystanders and isinstance(error, UnknownFormatError):
                self._skipped.append(file)
            else:
                rejects.append((file, Reject(error.line, str(error))))
        return rejects

    def finish(self) -> Ingested:
        result, feed = self._result, self.feed
        result.settled, result.unchanged_files = settle_runs(self._store), feed.unchanged_files
        notes = [
            (
                result.assumed_times,
                "Runs with no time, for which the file's modification time is assumed (for a frame, now)",
                [],
            ),
            (
                result.qualified,
                "Runs that reuse another run's id, kept under a qualified one",
                self._qualified_ids,
            ),
            (result.deleted, "Runs left out because they were deleted from the lake", []),
            (len(feed.unfinished), "Records still being written, which are read next time", feed.unfinished),
            (
                len(feed.continued),
                "Rows that were cut short when last read. With no id, the short run stays until deleted",
                feed.continued,
            ),
            (len(self._skipped), "Files passed over because they are no logs", self._skipped),
            (
                len(feed.kept_agents),
                "Files read before, whose runs keep their agent",
                [*feed.kept_agents.values()],
            ),
        ]
        for count, text, examples in notes:
            if count:
                example = f" ({examples[0]}{', …' if count > 1 else ''})" if examples else ""
                result.notes.append(f"{text}: {count:,}{example}.")
        return result
