"""Merges small files. A merge changes no row, so it never makes another writer start again."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

from warehouse.change import Change
from warehouse.files import DataFile, read_parts, stage_parts
from warehouse.tables import Table

_FILES_PER_MERGE = 8
_SETTLED_BYTES = 4 * 2**20
_TINY_BYTES = 32 * 2**10
_MERGED_BYTES = 48 * 2**20


def due_merge(table: Table, files: Iterable[DataFile]) -> list[DataFile]:
    """Choose the files that a writer should merge in passing, if any.

    Only files of like size merge, and never a full one. So a row is rewritten a few times in its life, and
    a write pays for at most one small merge.
    """
    tiers = defaultdict(list)
    for file in files:
        if file.size < _SETTLED_BYTES and file.rows < table.row_group_rows:
            tiers[int(math.log(max(file.size / _TINY_BYTES, 1), _FILES_PER_MERGE))].append(file)
    for _, tier in sorted(tiers.items()):
        if len(tier) >= _FILES_PER_MERGE:
            return next(all_merges(tier), [])
    return []


def all_merges(files: Iterable[DataFile]) -> Iterator[list[DataFile]]:
    """Group a table's files, neighbours in time together, so that each group fills one file."""
    group: list[DataFile] = []
    size = 0
    small = (file for file in files if file.size < _MERGED_BYTES // 2)
    for file in sorted(small, key=lambda file: file.latest or file.written_at):
        if size + file.size > _MERGED_BYTES:
            yield group
            group, size = [], 0
        group.append(file)
        size += file.size
    if len(group) > 1:
        yield group


def merge(change: Change, table: Table, files: list[DataFile]) -> bool:
    """Swap the files for one, unless another writer has merged or removed any of them."""
    names = [file.name for file in files]
    if not change.snapshot.holds(table, names):
        return False
    location = change.snapshot.location
    parts = (part for file in files for part in read_parts(location, table, file))
    change.swap_files(table, names, stage_parts(location, table, parts), is_data_change=False)
    return True
