"""Removes the files, log entries and commit records that no reader or writer can still need."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from warehouse import commits
from warehouse.delta import DeltaLogs
from warehouse.files import GRACE
from warehouse.location import Location
from warehouse.tables import Table


def sweep_table(location: Location, logs: DeltaLogs, table: Table, *, has_readers: bool = True) -> int:
    """Give the number of data files removed. With no readers, replaced files need no grace."""
    delta = logs.open(table)
    # A real vacuum would commit to the log, which only `DeltaLogs.publish` may do.
    hours = GRACE // timedelta(hours=1)
    unused = set(delta.vacuum(hours, dry_run=True, enforce_retention_duration=False, full=True))
    if not has_readers:
        unused.update(delta.vacuum(0, dry_run=True, enforce_retention_duration=False))
    removed = location.remove([f"{table.name}/{name}" for name in unused])
    location.remove([*_spent_log_entries(location, table), *_half_written(location, table)])
    return removed


def sweep_commits(location: Location) -> None:
    cutoff = datetime.now(UTC) - commits.RECORD_LIFE
    records = sorted(location.objects.list(commits.FOLDER).collect(), key=lambda item: item["path"])
    location.remove(
        [item["path"] for item in records[: -commits.RECORDS_KEPT] if item["last_modified"] < cutoff]
    )


def _half_written(location: Location, table: Table) -> list[str]:
    """Find what killed writers left in a folder. obstore calls such a file `name#1`, and lists none."""
    cutoff = (datetime.now(UTC) - GRACE).timestamp()
    found = []
    for file in (location.folder / table.name).glob("*.parquet#*") if location.folder else ():
        with suppress(FileNotFoundError):  # Its writer has just finished it.
            if file.stat().st_mtime < cutoff:
                found.append(f"{table.name}/{file.name}")
    return found


def _spent_log_entries(location: Location, table: Table) -> list[str]:
    cutoff = datetime.now(UTC) - GRACE
    entries = [
        (int(version), item)
        for item in location.objects.list(f"{table.name}/_delta_log").collect()
        if (version := item["path"].rpartition("/")[2].partition(".")[0]).isdigit()
    ]
    checkpoints = sorted(
        version
        for version, item in entries
        if ".checkpoint." in item["path"] and item["last_modified"] < cutoff
    )
    if len(checkpoints) < 2:
        return []
    # A snapshot reads the version before its own, which may rest on the checkpoint before the last.
    return [item["path"] for version, item in entries if version < checkpoints[-2]]
