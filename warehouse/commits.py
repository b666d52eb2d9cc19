"""Commits that cover several Delta tables at once.

A Delta commit covers one table. So a write first takes the next number in `_commits/` by creating a small
record that lists its files, which succeeds for exactly one writer. From that moment the write has happened:
readers add the listed files to the Delta versions that the record names. The files are then published to
each table's own log, by the writer or, if it died, by the next one.
"""

from datetime import UTC, datetime, timedelta

import msgspec
from obstore.exceptions import AlreadyExistsError

from warehouse.errors import StorageError, VerdictlakeError
from warehouse.files import DataFile
from warehouse.location import Location

FOLDER = "_commits"
RECORDS_KEPT = 20
RECORD_LIFE = timedelta(minutes=10)
"""A record is removed once it is this old, and not among the latest."""


class TableState(msgspec.Struct, frozen=True, omit_defaults=True):
    """A table's content: a Delta version, plus what this commit does to it."""

    delta_version: int
    changed_in: int
    """The last commit that changed the table's rows, which compaction does not."""
    added: tuple[DataFile, ...] = ()
    removed: tuple[str, ...] = ()
    files: tuple[DataFile, ...] | None = None
    """All its files, if they are few. That spares readers its log, which on S3 takes some thirty requests."""

    @property
    def is_touched(self) -> bool:
        return bool(self.added or self.removed)

    @property
    def final_version(self) -> int:
        """The Delta version once this commit is published."""
        return self.delta_version + self.is_touched


class Commit(msgspec.Struct, frozen=True):
    number: int
    tables: dict[str, TableState]

    def changed_in(self, table: str) -> int:
        return self.tables[table].changed_in if table in self.tables else 0


def path_of(number: int) -> str:
    return f"{FOLDER}/{number:012}.json"


def latest(location: Location) -> Commit:
    with location.plain_errors("read"):
        newest = max((path for path in location.paths_in(FOLDER) if path.endswith(".json")), default=None)
        if newest is None:
            return Commit(0, {})
        try:
            return msgspec.json.decode(location.read(newest), type=Commit)
        except msgspec.DecodeError as error:
            raise VerdictlakeError(
                f"{location}/{newest} is damaged: {error}. Restore it from a backup."
            ) from error


def claim(location: Location, commit: Commit, number_read_at: datetime) -> bool:
    """Store the commit, unless another writer has taken its number."""
    import tenacity  # Only writers need it.

    # S3 also refuses a write while another is under way. That one may be ours, or may yet fail, so ask again.
    until_settled = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(FileNotFoundError),
        wait=tenacity.wait_random_exponential(0.05),
        stop=tenacity.stop_after_attempt(8),
        reraise=True,
    )
    if not until_settled(_store, location, commit):
        return False
    # A process that was suspended here may have taken a number that was used and removed meanwhile.
    was_suspended = datetime.now(UTC) - number_read_at > RECORD_LIFE / 2
    if was_suspended and latest(location).number >= commit.number + RECORDS_KEPT:
        raise StorageError(f"This process was suspended while it wrote to {location}. Run it again.")
    return True


def _store(location: Location, commit: Commit) -> bool:
    path, record = path_of(commit.number), msgspec.json.encode(commit)
    added = [f"{table}/{file.name}" for table, state in commit.tables.items() for file in state.added]
    try:
        location.create(path, record, after=added)
    except AlreadyExistsError:
        # When a store's answer is lost, the retry meets our own record.
        return bytes(location.read(path)) == record
    return True
