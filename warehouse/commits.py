"""Commits that cover several Delta tables at once.

A Delta commit covers one table. So a write first takes the next number in `_commits/` by creating a small
record that lists its files, which succeeds for exactly one writer. From that moment the write has happened:
readers add the listed files to the Delta versions that the record names. The files are then published to
each table's own log, by the writer or, if it died, by the next one.
"""

import msgspec
from obstore.exceptions import AlreadyExistsError

from warehouse.files import DataFile
from warehouse.location import Location

FOLDER = "_commits"
_LAST_NUMBER = 10**12 - 1


class TableState(msgspec.Struct, frozen=True, omit_defaults=True):
    """A table's content: a Delta version, plus what this commit does to it."""

    delta_version: int
    changed_in: int
    """The last commit that changed the table's rows, which compaction does not."""
    added: tuple[DataFile, ...] = ()
    removed: tuple[str, ...] = ()

    @property
    def is_touched(self) -> bool:
        return bool(self.added or self.removed)


class Commit(msgspec.Struct, frozen=True):
    number: int
    tables: dict[str, TableState]

    def changed_in(self, table: str) -> int:
        return self.tables[table].changed_in if table in self.tables else 0


def path_of(number: int) -> str:
    # Names count down, so a store that lists in order gives the latest first.
    return f"{FOLDER}/{_LAST_NUMBER - number:012}.json"


def latest(location: Location) -> Commit:
    paths = [item["path"] for item in location.objects.list(FOLDER).collect()]
    newest = min((path for path in paths if path.endswith(".json")), default=None)
    if newest is None:
        return Commit(0, {})
    return msgspec.json.decode(bytes(location.objects.get(newest).bytes()), type=Commit)


def claim(location: Location, commit: Commit) -> bool:
    """Store the commit, unless another writer has taken its number."""
    try:
        location.objects.put(path_of(commit.number), msgspec.json.encode(commit), mode="create")
    except AlreadyExistsError:
        return False
    return True
