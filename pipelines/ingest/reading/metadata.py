"""Sorts the free-form fields of a log into a run's context, what was expected, and its outcome."""

import re
from functools import lru_cache
from typing import Any

from pipelines.run import Run

_OUTCOME = re.compile(
    r"(^|_)(rewards?|scores?|assessments?|feedback|ratings?|verdicts?|grades?)(_|$)"
    r"|^(outcome|resolved|passed|success|(is_)?correct|label)$"
)
_CREDENTIAL = re.compile(
    r"api_?key|(secret|public|private|access)_?key|key_hash|(^|_)(secret|password|authorization|cookie|headers)$"
    r"|(^|_)token$"
)
_ANSWERS = frozenset(
    {
        "target",
        "ground_truth",
        "ideal",
        "reference",
        "expected_answer",
        "expected_output",
        "expected_response",
    }
)


def add_metadata(run: Run, metadata: dict[str, Any]) -> None:
    """Add fields to the run's context, except outcomes and references, which go to their own places.

    Keys, their hashes and request headers are dropped.
    """
    for key, value in metadata.items():
        if value is None or value in ("", [], {}):
            continue
        if key == "expected" and type(value) is dict:
            run.expected.update(value)
        elif key == "expected" or key in _ANSWERS:
            run.expected["answer"] = value
        else:
            run.context.update(_without_outcomes({key: value}, run.outcome, ""))


def _without_outcomes(value: Any, outcome: dict[str, Any], path: str) -> Any:
    if type(value) is list:
        return [_without_outcomes(item, outcome, f"{path}{index}.") for index, item in enumerate(value)]
    if type(value) is not dict:
        return value
    kept = {}
    for key, inner in value.items():
        meaning = _meaning(key)
        if meaning is _OUTCOME:
            outcome[path + key] = inner
        elif meaning is None:
            kept[key] = _without_outcomes(inner, outcome, f"{path}{key}.")
    return kept


@lru_cache(maxsize=4096)
def _meaning(key: str) -> re.Pattern[str] | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", key).lower()
    return next((pattern for pattern in (_CREDENTIAL, _OUTCOME) if pattern.search(words)), None)
