"""Loads a test set's data, and makes sure that its tools can query it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa

from pipelines.campaigns.test_sets import TestSet
from pipelines.campaigns.toolbox import Data, argument_with_query
from pipelines.run import as_text
from warehouse.errors import VerdictlakeError
from warehouse.tables import TIME

MAX_FILE_BYTES = 200_000_000
_TYPES_IN_TEXT = (pa.int64(), pa.float64(), pa.date32(), TIME, pa.timestamp("us"), pa.bool_())
# Numbers in form only: a postcode, an id too long for a float, a phone number, a code in hexadecimal.
_CODE = re.compile(r"0\d+|\d{19,}|\+\d{7,}|0x[\da-f]+|\d+e\d+", re.IGNORECASE)


def missing_data(test_set: TestSet) -> str | None:
    for name, source in test_set.data.items():
        if isinstance(source, str) and not Path(source).is_file():
            return f'Its data set "{name}" is absent: there is no file {source}.'
    return None


def modified_at(source: object) -> datetime | None:
    return datetime.fromtimestamp(Path(source).stat().st_mtime, UTC) if isinstance(source, str) else None


def prepare(sets: list[TestSet], prepared: dict[str, Data]) -> Iterator[list[dict[str, Any]]]:
    """Fill `prepared` for each test set, giving the status of every data set whenever one changes."""
    statuses: dict[tuple[str, str], dict[str, Any]] = {
        (each.name, name): {"name": name, "status": "waiting"} for each in sets for name in each.data
    }

    def now(test_set: TestSet, name: str, **status: Any) -> list[dict[str, Any]]:
        statuses[test_set.name, name] = statuses[test_set.name, name] | status
        return list(statuses.values())

    for each in sets:
        loaded = prepared.setdefault(each.name, Data()).tables
        if reason := missing_data(each):
            raise VerdictlakeError(f'The test set "{each.name}" cannot be used. {reason}')
        for name, source in each.data.items():
            yield now(each, name, status="loading", modified_at=modified_at(source))
            loaded[name] = _table(name, source)
            now(each, name, status="loaded", rows=len(loaded[name]))
        _try_tools(each, prepared[each.name])
        for name in loaded:
            now(each, name, status="ready")
    yield list(statuses.values())


def _table(name: str, source: str | list[dict[str, Any]]) -> pa.Table:
    from pipelines.ingest.tables import read_table

    if isinstance(source, str):
        if Path(source).stat().st_size > MAX_FILE_BYTES:
            raise VerdictlakeError(f"{source}: a data set may be at most {MAX_FILE_BYTES // 10**6} MB.")
        table = read_table(source)
        rows, names = [row for _, row in table.rows()], list(filter(None, table.columns))
    else:
        rows, names = source, list(dict.fromkeys(key for row in source for key in row))
    if not (rows and names):
        raise VerdictlakeError(f'The data set "{name}" has no rows.')
    return pa.table({key: _column([row.get(key) for row in rows]) for key in names})


def _column(values: list[Any]) -> pa.Array:
    """Give a column the narrowest type that holds all of its values."""
    kinds = {type(value) for value in values if value is not None}
    # Of other mixtures, Arrow forces the later values into the type of the first.
    if kinds == {int, float} or (len(kinds) <= 1 and str not in kinds):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    texts = [None if value is None else as_text(value) for value in values]
    column = pa.array(texts, pa.string())
    if not any(_CODE.fullmatch(text) for text in texts if text):
        for kind in _TYPES_IN_TEXT:
            with suppress(pa.ArrowException):
                return column.cast(kind)
    return column


def _try_tools(test_set: TestSet, data: Data) -> None:
    for tool in test_set.tools:
        if tool.sql and not argument_with_query(tool):
            try:
                data.query(tool, {})
            except VerdictlakeError as error:
                where = f'The SQL of the tool "{tool.name}" in "{test_set.name}"'
                raise VerdictlakeError(f"{where} does not run: {error}") from error
