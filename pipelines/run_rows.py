"""Turns runs into rows of the `runs` table, and back."""

import re
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import msgspec
import pyarrow as pa
import xxhash

from pipelines.run import Run, Step, as_text
from warehouse.change import Change, new_row_ids
from warehouse.tables.runs import RUNS

Columns = dict[str, list[Any]]

_JSON_FIELDS = ("context", "expected", "outcome", "steps")
_PLAIN_FIELDS = [name for name in Run.__struct_fields__ if name not in {"input", "output", *_JSON_FIELDS}]
_SEEN_BY_JUDGES = (
    "input", "output", "error", "status", "duration_ms",
    "input_tokens", "output_tokens", "context", "expected", "steps",
)  # fmt: skip
_REST_OF_STATE = [name for name in Run.__struct_fields__ if name not in {"run_id", *_SEEN_BY_JUDGES}]
_QUALIFIER = re.compile(r"~[0-9a-f]{12}$")
_decode_steps = msgspec.json.Decoder(list[Step]).decode
_encode = msgspec.json.Encoder().encode
_encode_in_order = msgspec.json.Encoder(order="sorted").encode


def to_rows(runs: Sequence[Run], change: Change) -> pa.Table:
    """Give new rows of `RUNS` for runs that each have an id, an agent and a start."""
    return columns_to_rows(to_columns(runs), sequence=change.sequence, ingested_at=change.now)


def from_rows(rows: pa.Table) -> list[Run]:
    """Give rows of `current_runs` as runs, without their outcomes."""
    return [_run(row) for row in rows.to_pylist()]


def to_columns(runs: Sequence[Run]) -> Columns:
    columns = {name: list(map(attrgetter(name), runs)) for name in Run.__struct_fields__}
    columns["input_hash"] = [hash_of(_encode_in_order(value)) for value in columns["input"]]
    tools = [[step.name for step in steps if step.kind == "tool"] for steps in columns["steps"]]
    columns["step_count"] = list(map(len, columns["steps"]))
    columns["tool_calls"] = list(map(len, tools))
    columns["tools"] = [sorted(set(filter(None, names))) for names in tools]
    for name in ("input", "output"):
        columns[f"is_{name}_json"] = [
            not (value is None or isinstance(value, str)) for value in columns[name]
        ]
        columns[name] = [None if value is None else as_text(value) for value in columns[name]]
    for name in _JSON_FIELDS:
        columns[name] = list(map(_encode, columns[name]))
    columns["content_hash"] = _hash_rows(columns, _SEEN_BY_JUDGES)
    columns["state_hash"] = _hash_rows(columns, ["content_hash", *_REST_OF_STATE])
    columns["is_time_assumed"] = [time is None for time in columns["started_at"]]
    columns["is_agent_assumed"] = [not agent for agent in columns["agent"]]
    return columns


def columns_to_rows(columns: Columns, **constants: Any) -> pa.Table:
    count = len(columns["run_id"])
    columns = columns | {"row_id": new_row_ids(count), "log_key": list(map(log_key, columns["run_id"]))}
    arrays = [
        pa.array(columns[field.name], field.type)
        if field.name in columns
        else pa.repeat(pa.scalar(constants.get(field.name), field.type), count)
        for field in RUNS.schema
    ]
    return pa.Table.from_arrays(arrays, schema=RUNS.schema)


def hash_of(data: bytes) -> int:
    """Give a stable hash that fits a signed 64-bit column."""
    return xxhash.xxh3_64_intdigest(data) >> 1


def qualified_id(run_id: str, *differences: object) -> str:
    return f"{_QUALIFIER.sub('', run_id)}~{hash_of(_encode(differences)) >> 15:012x}"


def log_key(run_id: str) -> int:
    """Give the number that an id shares with its qualified forms."""
    return hash_of((_QUALIFIER.sub("", run_id) if "~" in run_id else run_id).encode())


def _hash_rows(columns: Columns, names: Sequence[str]) -> list[int]:
    values = (map(msgspec.Raw, columns[name]) if name in _JSON_FIELDS else columns[name] for name in names)
    return [hash_of(_encode(row)) for row in zip(*values, strict=True)]


def _run(row: dict[str, Any]) -> Run:
    decode = msgspec.json.decode
    return Run(
        **{name: row[name] for name in _PLAIN_FIELDS},
        input=decode(row["input"]) if row["is_input_json"] else row["input"],
        output=decode(row["output"]) if row["is_output_json"] else row["output"],
        context=decode(row["context"] or "{}"),
        expected=decode(row["expected"] or "{}"),
        steps=_decode_steps(row["steps"] or "[]"),
    )
