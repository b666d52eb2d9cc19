"""Turns runs into tests, with their tool results as fixtures."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa
from pydantic import ValidationError

from pipelines.campaigns.test_sets import Expected, Fixture, Test, TestSet
from pipelines.grading.graders.reading.periods import time_of
from pipelines.grading.graders.reading.turns import calls_of, turns_of
from pipelines.grading.graders.reading.values import parsed
from pipelines.models.masking import MASK, has_credential, mask
from pipelines.run import Run
from pipelines.run_rows import from_rows
from pipelines.settings_file import Document
from warehouse.change import Change
from warehouse.errors import NotFoundError, VerdictlakeError
from warehouse.tables import TEXT
from warehouse.tables.campaigns import SAVED_TESTS


def save_as_tests(change: Change, name: str, run_ids: Sequence[str]) -> int:
    if not (name := Document({"name": name}, "The test set").validated(TestSet).name):
        raise VerdictlakeError("A test set needs a name. Nothing was added.")
    given = pa.table({"run_id": pa.array(run_ids, TEXT)})
    runs = from_rows(change.snapshot.query("campaigns/chosen_runs", given=given))
    if unknown := set(run_ids) - {run.run_id for run in runs}:
        raise NotFoundError(f'There is no run "{min(unknown)}". Nothing was added.')
    saved = set(change.snapshot.query("campaigns/saved_tests", test_set=name)["source_run_id"].to_pylist())
    rows = [
        {"test_set": name, "source_run_id": run.run_id, "sequence": change.sequence}
        | {"body": as_test(run).model_dump_json(exclude_defaults=True)}
        for run in runs
        if run.run_id not in saved
    ]
    if rows:
        change.append(SAVED_TESTS, rows)
        change.audit("add tests", name, tests=len(rows))
    return len(rows)


def as_test(run: Run) -> Test:
    """The run's own answer is not expected of the test: it may be the very fault to be fixed."""
    if not (requests := [mask(turn.request) for turn in turns_of(run) if turn.request.strip()]):
        raise VerdictlakeError(f'The run "{run.run_id}" has no input to ask again. Nothing was added.')
    fixtures = defaultdict(list)
    for call in calls_of(run):
        args = _masked(parsed(call.input))
        error = mask(call.error or "").strip() or None
        fixture = Fixture(
            args=args if isinstance(args, dict) else {}, result=_masked(call.output), error=error
        )
        fixtures[call.name or "search"].append(fixture)
    fields = {
        "id": run.run_id[-200:],
        "tags": [run.agent],
        "expected": _expected(run),
        "context": _masked(run.context) | {"now": time_of(run).isoformat(timespec="seconds")},
        "fixtures": fixtures,
        "source_run_id": run.run_id,
    } | ({"prompt": requests[0]} if len(requests) == 1 else {"turns": requests})
    return Document(fields, f'The run "{run.run_id}" cannot be a test').validated(Test)


def _expected(run: Run) -> dict[str, Any]:
    """Keep the expectations that a grader reads. A log may hold others, in any form."""
    kept: dict[str, Any] = {}
    for key, value in _masked(run.expected).items():
        with suppress(ValidationError):
            Expected.model_validate(one := {key: str(value) if isinstance(value, float) else value})
            kept |= one
    return kept


def _masked(value: Any) -> Any:
    """A test is sent to other providers than its run was."""
    if isinstance(value, dict):
        return {
            key: MASK if isinstance(inner, str) and has_credential(f'{key}: "value"') else _masked(inner)
            for key, inner in value.items()
        }
    if isinstance(value, list):
        return list(map(_masked, value))
    return mask(value) if isinstance(value, str) else value
