"""Runs in a Python judge's own process, which imports little so that it starts quickly."""

import os
import traceback
from collections.abc import Callable, Mapping
from inspect import iscoroutine
from numbers import Real
from typing import Any

import msgspec

from pipelines.grading.findings import Criterion, Finding, Measurement, NotApplicable
from pipelines.models.masking import mask_own_keys
from pipelines.run import Run
from pipelines.user_code import load_function
from warehouse.errors import VerdictlakeError

_loaded: list[Callable[..., Any]] = []


def load(target: str | Callable[..., Any]) -> str | None:
    """Give the reason, if the function cannot be loaded."""
    os.dup2(2, 1)  # What the function prints must not land in the command's JSON.
    try:
        _loaded.append(load_function(target) if isinstance(target, str) else target)
    except VerdictlakeError as error:
        return mask_own_keys(str(error))
    return None


def call(judge: str, run: Run) -> dict[str, Finding] | str:
    """Give the findings by rubric, or the cause of the failure."""
    try:
        returned = _loaded[0](run)
        if iscoroutine(returned):
            import asyncio

            returned = asyncio.run(returned)
    except BaseException as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} at {frame.filename.rpartition(os.sep)[2]}:{frame.lineno}: {error}"
        return mask_own_keys(f"The function raised {cause}").encode(errors="replace").decode()[:2_000]
    try:
        by_rubric = returned if isinstance(returned, Mapping) and returned else {judge: returned}
        return {str(rubric): _finding(str(rubric), value) for rubric, value in by_rubric.items()}
    except (TypeError, ValueError) as error:
        return f"The function's result cannot be used: {error}"


def _finding(rubric: str, value: Any) -> Finding:
    value = _plain(value) if hasattr(value, "item") else value
    if isinstance(value, Real):
        value = Criterion(rubric, float(value))
    kind: Any = type(value) if isinstance(value, NotApplicable | Measurement) else list[Criterion]
    if isinstance(value, Criterion):
        value = [value]
    if kind == list[Criterion] and not (
        isinstance(value, list | tuple) and all(isinstance(each, Criterion) for each in value)
    ):
        raise TypeError(f"{value!r:.60} is no score from 0 to 1, Criterion, Measurement or NotApplicable.")
    # A round trip checks the type of every field, which creating a struct does not.
    packed = msgspec.msgpack.encode(_with_numeric_points(value), enc_hook=_plain)
    checked: Finding = msgspec.msgpack.decode(packed, type=kind)
    return checked


def _with_numeric_points(value: Any) -> Any:
    """Let a comparison stand for one point or none."""
    if not isinstance(value, list | tuple):
        return value
    flags = [each.points.item() if hasattr(each.points, "item") else each.points for each in value]
    return [
        msgspec.structs.replace(each, points=int(points)) if isinstance(points, bool) else each
        for each, points in zip(value, flags, strict=True)
    ]


def _plain(value: Any) -> Any:
    """Give a NumPy number as Python's own."""
    if not hasattr(value, "item"):
        raise TypeError(f"{value!r:.60} is not text or a number.")
    return value.item()
