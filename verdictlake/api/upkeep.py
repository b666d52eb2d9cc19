"""Compacting a lake, and deleting from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import polars as pl

from pipelines.progress import SILENT, Progress
from verdictlake.api import LakePart, frame, instant
from warehouse import compaction, deletion
from warehouse.change import Change
from warehouse.errors import NotFoundError, VerdictlakeError
from warehouse.tables import all_tables


@dataclass(frozen=True)
class Compaction:
    files_before: int
    files_after: int
    files_removed: int
    """Unused files taken off the disk. Those that were just merged follow after the grace."""


@dataclass(frozen=True)
class Deletion:
    runs: pl.DataFrame
    """`run_id`, `agent` and `started_at`."""
    rows: dict[str, int]
    """The number of rows in each table."""
    is_deleted: bool = False


class Upkeep(LakePart):
    def compact(self, *, grace: bool = True, progress: Progress = SILENT) -> Compaction:
        """Merge small files, and remove those unused for an hour. Safe beside readers and writers.

        With `grace=False`, replaced files go at once, and a query that is running elsewhere may fail.
        """
        snapshot, tables = self.store.snapshot(), all_tables().values()
        before = {table: snapshot.files(table).values() for table in tables}
        merges = [(table, group) for table in tables for group in compaction.all_merges(before[table])]
        for done, (table, group) in enumerate(merges):
            progress.update("Merging", done, len(merges))
            self.store.write(partial(compaction.merge, table=table, files=group))
        removed = self.store.sweep(has_readers=grace)
        after = self.store.snapshot()
        return Compaction(
            sum(map(len, before.values())), sum(len(after.files(each)) for each in tables), removed
        )

    def delete(
        self,
        *,
        run: str | Sequence[str] = (),
        session: str | None = None,
        before: str | date | None = None,
        confirm: Callable[[Deletion], bool] | None = None,
    ) -> Deletion:
        """Delete runs by id, by session, or those that started before a day (UTC), with all that quotes them.

        They leave every view at once, and ingest never brings them back. Their text leaves the disk at the
        first `compact` after an hour's grace. `confirm` is shown what would go, and may refuse.
        """
        run_ids = [run] if isinstance(run, str) else list(run)
        if [bool(run_ids), session is not None, before is not None].count(True) != 1:
            raise VerdictlakeError("Say what to delete with one of --run, --session and --before.")
        snapshot = self.store.snapshot()
        runs = deletion.choose_runs(snapshot, run_ids, session, instant(before, "--before takes a date"))
        if run_ids and (unknown := set(run_ids) - set(runs["run_id"].to_pylist())):
            raise NotFoundError(f'The lake has no run "{min(unknown)}". Nothing was deleted.')
        result = Deletion(frame(runs).drop("input_hash"), deletion.count_rows(snapshot, runs))

        def decide(change: Change) -> None:
            deletion.delete_runs(change, runs)
            # A session's id may itself be personal data, so the audit log does not keep it.
            subject = "by id" if run_ids else "a session" if session is not None else f"before {before}"
            change.audit("delete runs", subject, runs=len(runs), rows=result.rows)

        if not len(runs) or (confirm and not confirm(result)):
            return result
        self.store.write(decide)
        return replace(result, is_deleted=True)
