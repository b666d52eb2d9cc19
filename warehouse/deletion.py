"""Removes runs from every table, by rewriting the files that hold them."""

from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from warehouse import daily_sums
from warehouse.change import Change
from warehouse.files import DataFile, read_parts, stage_parts
from warehouse.snapshot import Snapshot
from warehouse.tables import TEXT, Table, all_tables
from warehouse.tables.deletions import DELETED_RUNS


def choose_runs(
    snapshot: Snapshot, run_ids: list[str], session: str | None, before: datetime | None
) -> pa.Table:
    given = pa.table({"run_id": pa.array(run_ids, TEXT)})
    return snapshot.query("upkeep/chosen_runs", given=given, session=session, before=before)


def count_rows(snapshot: Snapshot, runs: pa.Table) -> dict[str, int]:
    """Give the number of rows that would go from each table."""
    doomed = _doomed_keys(snapshot, runs)
    counts = {table.name: sum(_matches(snapshot, table, doomed).values()) for table in _tables()}
    return {name: count for name, count in counts.items() if count}


def delete_runs(change: Change, runs: pa.Table) -> None:
    """Remove the runs with all that quotes them, and remember their ids, so that ingest leaves them out."""
    location = change.snapshot.location
    doomed = _doomed_keys(change.snapshot, runs)
    for table in _tables():
        keys = _key_columns(table)
        is_doomed = pc.scalar(False)
        for column, key in keys.items():
            is_doomed |= pc.field(column).isin(doomed[key][key].combine_chunks())
        for file, count in _matches(change.snapshot, table, doomed).items():
            kept = (part.filter(~is_doomed) for part in read_parts(location, table, file))
            change.swap_files(
                table, [file.name], stage_parts(location, table, kept) if count < file.rows else None
            )
    daily_sums.outdate(change, change.snapshot.query("upkeep/verdict_starts", doomed=runs))
    change.append(
        DELETED_RUNS,
        runs.select(["run_id", "input_hash"]).append_column("deleted_at", pa.repeat(change.now, len(runs))),
    )


def _tables() -> list[Table]:
    return [table for table in all_tables().values() if table is not DELETED_RUNS and _key_columns(table)]


def _key_columns(table: Table) -> dict[str, str]:
    """Map each column that names a run or a grading to the kind of id that it holds."""
    return {
        name: key for name in table.schema.names for key in ("run_id", "grading_id") if name.endswith(key)
    }


def _doomed_keys(snapshot: Snapshot, runs: pa.Table) -> dict[str, pa.Table]:
    # A pair grading belongs to the candidate's run, but it and its verdicts quote the production run too.
    return {"run_id": runs, "grading_id": snapshot.query("upkeep/gradings_that_quote", doomed=runs)}


def _matches(snapshot: Snapshot, table: Table, doomed: dict[str, pa.Table]) -> dict[DataFile, int]:
    files = snapshot.files(table)
    if not files:
        return {}
    tests = (f"{column} in (select {key} from doomed_{key})" for column, key in _key_columns(table).items())
    found = snapshot.sql(
        f"select parse_filename(filename) as name, count(*) as n from {snapshot.scan(table, files.values())} "
        f"where {' or '.join(tests)} group by filename",
        **{f"doomed_{key}": ids for key, ids in doomed.items()},
    )
    return {files[row["name"]]: row["n"] for row in found.to_pylist()}
