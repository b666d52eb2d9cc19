"""Imports verdicts made elsewhere, and human grades."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from pipelines.ingest.cells import Spelling, convert_column, plain_name, shown, to_label
from pipelines.ingest.formats import BadRecordError, Record
from pipelines.ingest.options import Options, UnreadableError
from pipelines.ingest.parts import Reject
from pipelines.ingest.rejects import record_rejects
from pipelines.ingest.result import Imported, Rejected
from pipelines.ingest.tables import read_rows
from pipelines.run import as_text
from warehouse.change import Change
from warehouse.errors import NotFoundError, VerdictlakeError
from warehouse.files import conform
from warehouse.store import Store
from warehouse.tables import TEXT
from warehouse.tables.people import HUMAN_GRADES
from warehouse.verdicts import record_verdicts

IMPORTED = {"outcome": "scored", "sample_percent": 100, "method": "Imported."}
"""What every imported verdict has."""


@dataclass(frozen=True)
class Column:
    other_names: str
    convert: Callable[[Spelling, Any], Any]
    is_required: bool = False


def _label(_: Spelling, value: Any) -> str | None:
    return to_label(value)


def _text(_: Spelling, value: Any) -> str | None:
    return as_text(value).strip() or None


def _score(spelling: Spelling, value: Any) -> float | None:
    if type(value) is str and value.rstrip().endswith("%"):
        score = (percent := spelling.number(value.rstrip()[:-1])) and percent / 100
    elif type(value) is str and re.fullmatch(r"1,\d{3}", value.strip()):  # No score is a thousand.
        score = float(value.replace(",", "."))
    else:
        score = spelling.number(value)
    if score is None or not 0 <= score <= 1:
        raise BadRecordError(f"{shown(value)} is not a number from 0 to 1.")
    return score


def _stars(spelling: Spelling, value: Any) -> int:
    stars = spelling.number(value)
    if stars is None or stars not in range(1, 6):
        raise BadRecordError(f"{shown(value)} is not a whole number from 1 to 5.")
    return int(stars)


_RUN_ID = Column("run trace_id id", _label, is_required=True)
_GRADED_AT = Column("timestamp created_at date time", Spelling.time)
SCORE_COLUMNS = {
    "run_id": _RUN_ID,
    "judge": Column("evaluator grader scorer", _label, is_required=True),
    "rubric": Column("metric dimension", _label, is_required=True),
    "score": Column("value", _score, is_required=True),
    "reasoning": Column("reason explanation rationale comment", _text),
    "graded_at": _GRADED_AT,
}
GRADE_COLUMNS = {
    "run_id": _RUN_ID,
    "reviewer": Column("annotator rater user", _label, is_required=True),
    "stars": Column("rating", _stars, is_required=True),
    "rubric": Column("metric dimension", _label),
    "note": Column("notes comment comments", _text),
    "graded_at": _GRADED_AT,
}


def import_scores(store: Store, source: Any, options: Options) -> Imported:
    def record(change: Change, rows: list[Record], runs: pa.Table) -> int:
        return record_verdicts(change, [row | IMPORTED for row in rows], runs)

    return _import(store, source, options, SCORE_COLUMNS, record, "import-scores")


def import_grades(store: Store, source: Any, options: Options, *, is_random: bool) -> Imported:
    def record(change: Change, rows: list[Record], _: pa.Table) -> int:
        return record_grades(change, [row | {"is_random": is_random} for row in rows])

    return _import(store, source, options, GRADE_COLUMNS, record, "import-grades")


def add_grade(store: Store, grade: Record, *, is_random: bool) -> None:
    rows, rejects = _convert([(1, grade)], GRADE_COLUMNS, Options())
    if rejects:
        raise VerdictlakeError(f"{rejects[0].reason} The grade was not stored.")
    row = rows[0][1] | {"is_random": is_random}

    def decide(change: Change) -> None:
        if not len(_runs_of(change, [row])):
            raise NotFoundError(f'The lake has no run "{row["run_id"]}". The grade was not stored.')
        record_grades(change, [row])

    store.snapshot()
    store.write(decide)


def record_grades(change: Change, grades: Sequence[Record], *, is_logged: bool = False) -> int:
    """Store the grades that say something new. Feedback in a log counts once, however often it is read."""
    if not grades:
        return 0
    incoming = conform(HUMAN_GRADES, grades).append_column("position", pa.arange(0, len(grades)))
    new = change.snapshot.query("ingest/new_grades", incoming=incoming, now=change.now, is_logged=is_logged)
    change.append(HUMAN_GRADES, new)
    return len(new)


def _import(
    store: Store,
    source: Any,
    options: Options,
    columns: dict[str, Column],
    record: Callable[[Change, list[Record], pa.Table], int],
    action: str,
) -> Imported:
    options.check_names(columns)
    store.snapshot()
    names = {name for field in columns for name in _names(field, columns, options)}
    file, given, broken = read_rows(source, names, options.encoding)
    try:
        _check_header(given, columns, options)
        rows, bad = _convert(given, columns, options)
    except UnreadableError as error:
        raise VerdictlakeError(f"{Rejected(file, error.line, str(error))} Nothing was imported.") from error

    def decide(change: Change) -> Imported:
        runs = _runs_of(change, [row for _, row in rows])
        known = set(runs["run_id"].to_pylist())
        good = [row for _, row in rows if row["run_id"] in known]
        strays = [
            Reject(line, f"The lake has no run {shown(row['run_id'])}. Ingest it first.")
            for line, row in rows
            if row["run_id"] not in known
        ]
        added = record(change, good, runs)
        result = Imported(added=added, unchanged=len(good) - added)
        result.reject(record_rejects(change, [(file, each) for each in broken + bad + strays]))
        if added:
            change.audit(action, file, added=added)
        return result

    return store.write(decide)


def _runs_of(change: Change, rows: list[Record]) -> pa.Table:
    ids = pa.table({"run_id": pa.array([row["run_id"] for row in rows], TEXT)})
    return change.snapshot.query("verdicts/runs_of", incoming=ids)


def _names(field: str, columns: dict[str, Column], options: Options) -> list[str]:
    mapped = options.mapping.get(field)
    return [plain_name(mapped)] if mapped else [field, *columns[field].other_names.split()]


def _check_header(rows: list[tuple[int, Record]], columns: dict[str, Column], options: Options) -> None:
    titles = dict.fromkeys(title for _, row in rows for title in row)
    for field, column in columns.items():
        names = _names(field, columns, options)
        if rows and (column.is_required or field in options.mapping) and titles.keys().isdisjoint(names):
            raise UnreadableError(
                f'It has no column "{names[0]}" with a value, only: {", ".join(list(titles)[:12])}. '
                f"Name the column with --map {field}=COLUMN."
            )


def _convert(
    rows: list[tuple[int, Record]], columns: dict[str, Column], options: Options
) -> tuple[list[tuple[int, Record]], list[Reject]]:
    lines, titles = [line for line, _ in rows], {title for _, row in rows for title in row}
    cells = {}
    for field in columns:
        title = next((name for name in _names(field, columns, options) if name in titles), field)
        cells[field] = [row.get(title) for _, row in rows]
    spelling = Spelling(options.date_order, options.decimal)
    spelling.learn(cells["graded_at"], ())
    bad: dict[int, str] = {}
    for field, column in columns.items():
        cells[field] = convert_column(field, cells[field], partial(column.convert, spelling), lines, bad)
        if column.is_required:
            bad = {
                row: f"It has no {field}." for row, value in enumerate(cells[field]) if value is None
            } | bad
    converted = [dict(zip(cells, values, strict=True)) for values in zip(*cells.values(), strict=True)]
    return (
        [(lines[index], row) for index, row in enumerate(converted) if index not in bad],
        [Reject(lines[index], reason, converted[index]["run_id"]) for index, reason in bad.items()],
    )
