"""Imports verdicts made elsewhere, and human grades."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl
import pyarrow as pa

from pipelines.ingest.cells import Spelling, convert_column, plain_name, shown, to_label
from pipelines.ingest.formats import BadRecordError, Record
from pipelines.ingest.options import Options, UnreadableError
from pipelines.ingest.parts import Reject
from pipelines.ingest.rejects import record_rejects
from pipelines.ingest.result import Imported, Rejected
from pipelines.ingest.tables import Table, load_table
from pipelines.run import as_text
from warehouse import format_version
from warehouse.change import Change
from warehouse.errors import NotFoundError, VerdictlakeError
from warehouse.files import Rows, conform
from warehouse.store import Store
from warehouse.tables.people import HUMAN_GRADES
from warehouse.verdicts import record_verdicts

IMPORTED = {"outcome": "scored", "sample_percent": 100, "method": "Imported."}
"""What every imported verdict has."""


@dataclass(frozen=True)
class Column:
    other_names: str
    convert: Callable[[Spelling, Any], Any]
    is_required: bool = False
    type: Any = pl.String


def _label(_: Spelling, value: Any) -> str | None:
    return to_label(value)


def _text(_: Spelling, value: Any) -> str | None:
    return as_text(value).strip() or None


def _score(spelling: Spelling, value: Any) -> float | None:
    number, scale = value, 1
    if type(value) is str:  # No score is a thousand, so a comma is always a decimal one.
        number, scale = value.strip().removesuffix("%").replace(",", "."), 100 if "%" in value else 1
    score = spelling.number(number)
    if score is None or not 0 <= score <= scale:
        raise BadRecordError(f"{shown(value)} is not a number from 0 to 1.")
    return score / scale


def _stars(spelling: Spelling, value: Any) -> int:
    stars = spelling.number(value)
    if stars is None or stars not in range(1, 6):
        raise BadRecordError(f"{shown(value)} is not a whole number from 1 to 5.")
    return int(stars)


_RUN_ID = Column("run trace_id id", _label, is_required=True)
_GRADED_AT = Column("timestamp created_at date time", Spelling.time, type=pl.Datetime("us", "UTC"))
SCORE_COLUMNS = {
    "run_id": _RUN_ID,
    "judge": Column("evaluator grader scorer", _label, is_required=True),
    "rubric": Column("metric dimension", _label, is_required=True),
    "score": Column("value", _score, is_required=True, type=pl.Float64),
    "reasoning": Column("reason explanation rationale comment", _text),
    "graded_at": _GRADED_AT,
}
GRADE_COLUMNS = {
    "run_id": _RUN_ID,
    "reviewer": Column("annotator rater user", _label, is_required=True),
    "stars": Column("rating", _stars, is_required=True, type=pl.Int64),
    "rubric": Column("metric dimension", _label),
    "note": Column("notes comment comments", _text),
    "graded_at": _GRADED_AT,
}


def import_scores(store: Store, source: Any, options: Options) -> Imported:
    def record(change: Change, rows: pl.DataFrame, runs: pa.Table) -> int:
        constants = {name: pl.lit(value) for name, value in IMPORTED.items()}
        return record_verdicts(change, rows.with_columns(**constants).to_arrow(), runs)

    return _import(store, source, options, SCORE_COLUMNS, record, "import-scores")


def import_grades(store: Store, source: Any, options: Options, *, is_random: bool) -> Imported:
    def record(change: Change, rows: pl.DataFrame, _: pa.Table) -> int:
        return record_grades(change, rows.with_columns(is_random=is_random).to_arrow())

    return _import(store, source, options, GRADE_COLUMNS, record, "import-grades")


def add_grade(store: Store, grade: Record, *, is_random: bool) -> None:
    rows, rejects = _convert(
        {name: [grade.get(name)] for name in GRADE_COLUMNS}, [1], GRADE_COLUMNS, Options()
    )
    if rejects:
        raise VerdictlakeError(f"{rejects[0].reason} The grade was not stored.")

    def decide(change: Change) -> None:
        if not len(_runs_of(change, rows)):
            raise NotFoundError(f'The lake has no run "{grade["run_id"]}". The grade was not stored.')
        if record_grades(change, rows.drop("line").with_columns(is_random=is_random).to_arrow()):
            change.audit("human grade added", str(grade["run_id"]), rubric=grade.get("rubric"))

    format_version.check(store.location)
    store.write(decide)


def record_grades(change: Change, grades: Rows, *, is_logged: bool = False) -> int:
    """Store the grades that say something new. Feedback in a log counts once, however often it is read."""
    if not len(grades):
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
    record: Callable[[Change, pl.DataFrame, pa.Table], int],
    action: str,
) -> Imported:
    options.check_names(columns)
    format_version.check(store.location)
    names = {
        field: [plain_name(options.mapping[field])]
        if field in options.mapping
        else [field, *column.other_names.split()]
        for field, column in columns.items()
    }
    table = load_table(source, set().union(*names.values()), options.encoding)
    try:
        cells = {
            field: _column(table, field, names[field], columns[field].is_required or field in options.mapping)
            for field in columns
        }
        rows, bad = _convert(cells, table.lines, columns, options)
    except UnreadableError as error:
        raise VerdictlakeError(
            f"{Rejected(table.file, error.line, str(error))} Nothing was imported."
        ) from error

    def decide(change: Change) -> Imported:
        runs = _runs_of(change, rows)
        is_known = pl.col("run_id").is_in(pl.Series(runs["run_id"], dtype=pl.String).implode())
        strays = [
            Reject(line, f"The lake has no run {shown(run_id)}. Ingest it first.")
            for line, run_id in rows.filter(~is_known).select("line", "run_id").rows()
        ]
        good = rows.filter(is_known).drop("line")
        added = record(change, good, runs)
        result = Imported(added=added, unchanged=len(good) - added)
        result.reject(record_rejects(change, [(table.file, each) for each in table.rejects + bad + strays]))
        if added:
            change.audit(action, table.file, added=added)
        return result

    return store.write(decide)


def _runs_of(change: Change, rows: pl.DataFrame) -> pa.Table:
    return change.snapshot.query("verdicts/runs_of", incoming=rows.select("run_id").to_arrow())


def _column(table: Table, field: str, names: list[str], is_required: bool) -> list[Any]:
    for name in names:
        if name in table.columns:
            return table.columns[name]
    if is_required and table.lines:
        raise UnreadableError(
            f'It has no column "{names[0]}", only: {", ".join(list(table.columns)[:12]):.300}. '
            f"Name the column with --map {field}=COLUMN."
        )
    return [None] * len(table.lines)


def _convert(
    cells: dict[str, list[Any]], lines: list[int], columns: dict[str, Column], options: Options
) -> tuple[pl.DataFrame, list[Reject]]:
    """Give the good rows, each with its `line`, and the others as rejects."""
    spelling = Spelling(options.date_order)
    spelling.learn(cells["graded_at"], ())
    bad: dict[int, str] = {}
    values = {"line": pl.Series(lines, dtype=pl.Int64)}
    for field, column in columns.items():
        converted = convert_column(field, cells[field], partial(column.convert, spelling), lines, bad)
        values[field] = pl.Series(converted, dtype=column.type)
        if column.is_required:
            bad = dict.fromkeys(values[field].is_null().arg_true(), f"It has no {field}.") | bad
    rejects = [
        Reject(lines[row], reason, values["run_id"][row])
        for row, reason in bad.items()
        if any(column[row] is not None for column in cells.values())
    ]
    return pl.DataFrame(values).filter(~pl.row_index().is_in(list(bad))), rejects
