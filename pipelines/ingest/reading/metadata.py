"""Sorts the free-form fields of a log into a run's context, what was expected, and its outcome."""

import re
from functools import lru_cache
from typing import Any

from pipelines.ingest.reading.values import mapping
from pipelines.run import Run, as_text

OUTCOME_KEYS = frozenset({"reward", "rewards", "reward_info", "score", "scores"})
"""These are outcomes even in a `context`, which was written for judges and rules."""

_OUTCOME = re.compile(
    r"(^|_)(rewards?|scores?|assessments?|feedback|ratings?|verdicts?|grades?|evals?|evaluations?|annotations?)(_|$)"
    r"|(^|_)(acceptable|annotator\d*|judge|judge?ments?|grader|winner|correct|correctness)(_|$)"
    r"|(^|_)(accuracy|exact_match|f1|faithfulness|groundedness|hallucinat[a-z]+|relevancy|thumbs|verifier)(_|$)"
    r"|(^|_)(context_(precision|recall)|labels?)$"
    r"|^(is_)?(outcome|resolved|pass|passed|success|successful|stars)$"
)
_REASONS = re.compile(r"(.+[_./ ])?(reason|reasoning|rationale|explanation|critique)s?", re.IGNORECASE)
_CREDENTIAL = re.compile(
    r"api_?key|(secret|public|private|access)_?key|key_hash|(^|_)(secret|password|authorization|cookie|headers)$"
    r"|(^|_)token$"
)
_OWN_FIELDS = {f"verdictlake.{field}": field for field in ("agent", "arm", "pair_id", "version")}
_EXPECTED = ("expected", "verdictlake.expected")
_ANSWERS = frozenset(
    {
        "target",
        "ground_truth",
        "ideal",
        "correct_answer",
        "gold_answer",
        "gold_answers",
        "reference_answer",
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
    others = {}
    for key, value in metadata.items():
        if value is None or value in ("", [], {}):
            continue
        if key in _OWN_FIELDS:
            setattr(run, _OWN_FIELDS[key], as_text(value))
        elif key in _EXPECTED and mapping(value):
            run.expected.update(mapping(value))
        elif key in _EXPECTED or key.removesuffix("/value") in _ANSWERS:
            run.expected["answer"] = value
        else:
            others[key] = value
    for key, kept in _without_outcomes(others, run.outcome, "").items():
        _put(run.context, key, kept)


def _explains_an_outcome(key: str, fields: dict[str, Any]) -> bool:
    """Beside a `gpt4_verdict`, a `gpt4_reasoning` gives the verdict away. So does a bare `reason`."""
    match = _REASONS.fullmatch(key)
    return bool(
        match and any(name.startswith(match[1] or "") and _meaning(name) is _OUTCOME for name in fields)
    )


def _put(context: dict[str, Any], key: str, value: Any) -> None:
    """Nest a dotted name, so that a filter on `context.app.tier` finds the attribute `app.tier`."""
    head, _, rest = key.partition(".")
    if head and rest and key.count(".") < 10 and type(context.setdefault(head, {})) is dict:
        _put(context[head], rest, value)
    else:
        context[key] = value


def _without_outcomes(value: Any, outcome: dict[str, Any], path: str) -> Any:
    if type(value) is list:
        return [_without_outcomes(item, outcome, f"{path}{index}.") for index, item in enumerate(value)]
    if type(value) is not dict:
        return value
    kept = {}
    for key, inner in value.items():
        meaning = _meaning(key)
        if meaning is _OUTCOME or (meaning is _REASONS and _explains_an_outcome(key, value)):
            outcome[path + key] = inner
        elif meaning is not _CREDENTIAL:
            kept[key] = _without_outcomes(inner, outcome, f"{path}{key}.")
    return kept


@lru_cache(maxsize=4096)
def _meaning(key: str) -> re.Pattern[str] | None:
    # MLflow's tables of results have `safety/value` and `safety/rationale`.
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-./ ]", "_", re.sub(r"/value$", "_score", key)).lower()
    return next((pattern for pattern in (_CREDENTIAL, _OUTCOME, _REASONS) if pattern.search(words)), None)
