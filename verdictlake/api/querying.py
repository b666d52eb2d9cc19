"""SQL over the views."""

import sys
from typing import Any

import polars as pl
import pyarrow as pa

from verdictlake.api import LakePart, frame
from warehouse import engine, user_sql
from warehouse.errors import VerdictlakeError
from warehouse.store import Store

_MAX_WORKER_BYTES = 2 * 2**30


class Querying(LakePart):
    def sql(
        self, query: str, /, max_rows: int | None = None, seconds: float | None = None, **frames: Any
    ) -> pl.DataFrame:
        """Run one read-only query over the views, and over any Polars or pandas frames given by name.

        With `seconds`, it runs in a process of its own, under limits on time and memory.
        """
        tables = {name.lower(): pa.table(given) for name, given in frames.items()}
        if seconds is None:
            return frame(_run(self.store, query, tables, max_rows, seconds))
        from concurrent.futures import BrokenExecutor

        from pipelines.executor import start_workers

        # DuckDB's own limits miss a single huge value, so the process is the limit.
        with start_workers(1) as workers:
            job = workers.executor.submit(_run_capped, self.store, query, tables, max_rows, seconds)
            try:
                return frame(job.result(timeout=seconds + 30))
            except (BrokenExecutor, TimeoutError) as error:
                raise VerdictlakeError("The query needs more time or memory than it may use.") from error

    def views(self) -> pl.DataFrame:
        """List the views that `sql` reads: `view`, `description` and `columns`."""
        snapshot = self.store.snapshot()
        return pl.DataFrame(
            {
                "view": name,
                "description": engine.read_sql(f"views/{name}").partition("\n")[0].removeprefix("-- "),
                "columns": snapshot.sql(f"from {name} limit 0").column_names,
            }
            for name in user_sql.PUBLIC_VIEWS
        )


def _run(
    store: Store, query: str, tables: dict[str, pa.Table], max_rows: int | None, seconds: float | None
) -> pa.Table:
    with user_sql.stream_from_lake(store, query, tables, seconds) as reader:
        return user_sql.collect(reader, max_rows)


def _run_capped(*arguments: Any) -> pa.Table:
    if sys.platform == "linux":
        import resource

        # Libraries reserve far more address space than they use, so count from what is reserved already.
        import psutil

        limit = psutil.Process().memory_info().data + _MAX_WORKER_BYTES
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    return _run(*arguments)
