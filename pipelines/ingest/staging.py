"""A worker's job: reads parts of files, and writes their runs as files that no commit lists yet."""

import gc
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa

from pipelines.ingest.formats import BadRecordError, Fragment, Reading, all_formats
from pipelines.ingest.identity import ANY_INPUT, INPUT_TO_COME, STATE_COLUMNS
from pipelines.ingest.json_text import TOO_DEEP, is_too_deep
from pipelines.ingest.options import MAX_NESTING, SETTLING_TIME, Options, UnreadableError
from pipelines.ingest.parts import Part, Reject
from pipelines.ingest.records import PartReader, reason_for
from pipelines.run_rows import Columns, columns_to_rows, hash_of, log_key, to_columns
from pipelines.startup import spare_pandas
from warehouse.files import DataFile, conform, stage
from warehouse.location import Location
from warehouse.tables.runs import FRAGMENTS, RUNS

_ROWS_IN_CACHE = 512
"""Rows are made in many passes, which are quicker over text that the processor's cache still holds."""


class FileFacts(NamedTuple):
    name: str
    agent: str
    modified_at: datetime
    origin: int
    known_lines: int = 0
    """Rejects up to this line were reported before."""


class Chunk(NamedTuple):
    file: FileFacts
    part: Part
    is_start: bool


class Entry(NamedTuple):
    """A run, and where it was read."""

    reading: Reading
    file: FileFacts
    line: int | None
    format: str
    is_assembled: bool = False


class Trace(NamedTuple):
    """Where the latest fragment of a run was read."""

    run_id: str
    file: FileFacts
    line: int
    format: str


@dataclass
class Contents:
    entries: list[Entry] = field(default_factory=list)
    fragments: list[tuple[str, Fragment]] = field(default_factory=list)
    traces: dict[int, Trace] = field(default_factory=dict)
    rejects: list[tuple[str, Reject]] = field(default_factory=list)
    refusals: dict[str, UnreadableError] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)

    def assemble(self, trace: Trace, payloads: Sequence[bytes]) -> None:
        assemble = all_formats()[trace.format].assemble
        try:
            if assemble and (reading := assemble(trace.run_id, payloads)):
                reading.run.run_id = trace.run_id
                self.entries.append(Entry(reading, trace.file, trace.line, trace.format, is_assembled=True))
        except Exception as error:
            reject = Reject(trace.line, reason_for(error, trace.format), trace.run_id)
            self.rejects.append((trace.file.name, reject))


@dataclass
class Staged:
    """Files in the lake's folders, with the little that is needed to decide on them."""

    runs: DataFile | None
    states: pa.Table
    """`STATE_COLUMNS` of each run in the order read, with `is_id_made`."""
    scores: list[dict[str, Any]]
    feedback: list[dict[str, Any]]
    """These and the scores name their run by its `row_id`."""
    fragments: DataFile | None
    fragment_keys: pa.Table
    traces: dict[int, Trace]
    rejects: list[tuple[str, Reject]]
    refusals: dict[str, UnreadableError]


def stage_chunks(
    chunks: list[Chunk], options: Options, location: Location, sequence: int, task: int
) -> Staged:
    with _without_garbage_collection():
        return stage_contents(read_chunks(chunks, options), location, sequence, task)


def stage_in_own_process(*arguments: Any) -> Staged:
    spare_pandas()
    return stage_chunks(*arguments)


def read_chunks(chunks: list[Chunk], options: Options) -> Contents:
    contents = Contents()
    payloads: dict[int, dict[tuple[str, str], bytes]] = defaultdict(dict)
    for file, part, is_start in chunks:
        reader = PartReader(options, is_start=is_start)
        try:
            reader.read(part)
        except UnreadableError as error:
            contents.refusals.setdefault(file.name, error.with_traceback(None))
            continue
        contents.columns |= reader.columns
        contents.rejects += [
            (file.name, each) for each in reader.rejects if (each.line or 0) > file.known_lines
        ]
        for line, format_name, item in reader.found:
            if isinstance(item, Reading):
                contents.entries.append(Entry(item, file, line, format_name))
            else:
                key = log_key(item.run_id)
                contents.fragments.append((format_name, item))
                contents.traces[key] = Trace(item.run_id, file, line, format_name)
                payloads[key][format_name, item.key] = item.payload
    for key, trace in contents.traces.items():
        contents.assemble(
            trace, [payload for (name, _), payload in payloads[key].items() if name == trace.format]
        )
    return contents


def stage_contents(contents: Contents, location: Location, sequence: int, task: int = 0) -> Staged:
    entries, rows = storable_rows(contents, sequence)
    scores, feedback = [], []
    for entry, row_id in zip(entries, rows["row_id"].to_pylist(), strict=True):
        scores += [msgspec.structs.asdict(each) | {"row_id": row_id} for each in entry.reading.scores]
        feedback += [msgspec.structs.asdict(each) | {"row_id": row_id} for each in entry.reading.feedback]
    is_id_made = pa.array([not entry.reading.run.run_id for entry in entries], pa.bool_())
    fragments = _fragment_rows(contents.fragments, sequence, task)
    return Staged(
        runs=stage(location, RUNS, rows) if len(rows) else None,
        states=rows.select(STATE_COLUMNS).append_column("is_id_made", is_id_made),
        scores=scores,
        feedback=feedback,
        fragments=stage(location, FRAGMENTS, fragments) if len(fragments) else None,
        fragment_keys=fragments.select(["log_key", "part_hash"]),
        traces=contents.traces,
        rejects=contents.rejects,
        refusals=contents.refusals,
    )


def storable_rows(contents: Contents, sequence: int) -> tuple[list[Entry], pa.Table]:
    """Give the entries that can be stored, and their rows. The others join the rejects."""

    def convert(entries: list[Entry]) -> list[tuple[list[Entry], pa.Table]]:
        try:
            return [(entries, _rows(entries, sequence))]
        except (TypeError, ValueError, OverflowError, RecursionError, pa.ArrowException) as error:
            if len(entries) > 1:
                return convert(entries[: len(entries) // 2]) + convert(entries[len(entries) // 2 :])
            reading, file, line, format_name, _ = entries[0]
            run_id = reading.run.run_id.encode(errors="replace").decode()
            contents.rejects.append((file.name, Reject(line, reason_for(error, format_name), run_id or None)))
            return convert([])

    starts = range(0, len(contents.entries) or 1, _ROWS_IN_CACHE)
    groups = [each for start in starts for each in convert(contents.entries[start : start + _ROWS_IN_CACHE])]
    return [entry for entries, _ in groups for entry in entries], pa.concat_tables(rows for _, rows in groups)


def _rows(entries: list[Entry], sequence: int) -> pa.Table:
    now = datetime.now(UTC)
    columns = to_columns([entry.reading.run for entry in entries])
    _check_nesting(columns)
    blank = [None] * len(entries)
    columns |= {"origin": blank.copy(), "open_until": blank.copy(), "settled_status": blank.copy()}
    columns |= {"file": [entry.file.name for entry in entries], "format": [entry.format for entry in entries]}
    for row, (reading, file, _, _, is_assembled) in enumerate(entries):
        run = reading.run
        if not run.run_id:
            columns["run_id"][row] = f"{columns['state_hash'][row]:016x}"
            columns["origin"][row] = None if run.started_at else file.origin
        if not run.agent:
            columns["agent"][row] = file.agent
        if not run.started_at:
            columns["started_at"][row] = file.modified_at
        if is_assembled:
            columns["input_hash"][row] = ANY_INPUT
        elif run.input is None and run.status == "running":
            columns["input_hash"][row] = INPUT_TO_COME
        if reading.open_since and reading.open_since > now - SETTLING_TIME:
            columns["open_until"][row] = min(reading.open_since, now) + SETTLING_TIME
            columns["settled_status"][row], columns["status"][row] = run.status, "running"
            columns["content_hash"][row] ^= 1  # Settling flips it back, so that the run is due again.
    return columns_to_rows(columns, sequence=sequence, ingested_at=now)


def _check_nesting(columns: Columns) -> None:
    texts = [text for name in ("context", "expected", "outcome", "steps") for text in columns[name]]
    for name in ("input", "output"):
        pairs = zip(columns[name], columns[f"is_{name}_json"], strict=True)
        texts += [text.encode() for text, is_json in pairs if is_json]
    if any(is_too_deep(text) for text in texts if len(text) > 2 * MAX_NESTING):
        raise BadRecordError(TOO_DEEP)


def _fragment_rows(fragments: list[tuple[str, Fragment]], sequence: int, task: int) -> pa.Table:
    columns = {
        "log_key": [log_key(each.run_id) for _, each in fragments],
        "part_hash": [hash_of(f"{each.run_id} {each.key}".encode() + each.payload) for _, each in fragments],
        "run_id": [each.run_id for _, each in fragments],
        "format": [name for name, _ in fragments],
        "key": [each.key for _, each in fragments],
        "payload": [each.payload for _, each in fragments],
        "sequence": [sequence] * len(fragments),
        "position": range(task << 32, (task << 32) + len(fragments)),
    }
    return conform(FRAGMENTS, pa.table(columns, schema=FRAGMENTS.schema))


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Decoding makes millions of objects and no cycles; looking for cycles would double its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
