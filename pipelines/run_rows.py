"""Turns runs into rows of the `runs` table, and back."""

from collections.abc import Sequence
from typing import Any

import msgspec
import pyarrow as pa
import xxhash

from pipelines.run import Run, Step, as_text
from warehouse.change import Change, new_row_ids
from warehouse.files import conform
from warehouse.tables.runs import RUNS

_PLAIN_FIELDS = [
    name
    for name in Run.__struct_fields__
    if name not in {"input", "output", "context", "expected", "steps", "outcome"}
]
_SEEN_BY_JUDGES = (
    "input", "output", "error", "status", "duration_ms",
    "input_tokens", "output_tokens", "context", "expected", "steps",
)  # fmt: skip
_decode_steps = msgspec.json.Decoder(list[Step]).decode


def to_rows(runs: Sequence[Run], change: Change) -> pa.Table:
    """Give new rows of `RUNS` for runs that each have an id, an agent and a start."""
    rows = conform(
        RUNS, [_row(run) | {"sequence": change.sequence, "ingested_at": change.now} for run in runs]
    )
    return rows.set_column(0, "row_id", new_row_ids(len(rows)))


def from_rows(rows: pa.Table) -> list[Run]:
    """Give rows of `current_runs` as runs, without their outcomes."""
    return [_run(row) for row in rows.to_pylist()]


def _row(run: Run) -> dict[str, Any]:
    row = {name: getattr(run, name) for name in _PLAIN_FIELDS}
    for name in ("input", "output"):
        value = getattr(run, name)
        row[name] = None if value is None else as_text(value)
        row[f"is_{name}_json"] = not (value is None or isinstance(value, str))
    for name in ("context", "expected", "outcome", "steps"):
        row[name] = as_text(getattr(run, name))
    tools = [step.name for step in run.tool_steps]
    seen = msgspec.json.encode([row[name] for name in _SEEN_BY_JUDGES])
    return row | {
        "is_time_assumed": False,
        "step_count": len(run.steps),
        "tool_calls": len(tools),
        "tools": sorted({name for name in tools if name}),
        "content_hash": xxhash.xxh3_64_intdigest(seen) >> 1,
    }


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
