"""Reads test sets: YAML, or a table with one test in each row."""

import re
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from pipelines.campaigns.plan import with_data_in
from pipelines.campaigns.test_sets import Expected, Test, TestSet
from pipelines.grading.graders.reading.values import parsed
from pipelines.settings_file import Document, read_document
from warehouse.errors import VerdictlakeError

MAX_FILE_BYTES = 100_000_000
_ALIASES = {
    "test_id": "id", "question": "prompt", "input": "prompt", "query": "prompt", "tag": "tags",
    "expected_output": "answer", "ground_truth": "answer",
}  # fmt: skip
_COLUMNS = {*Test.model_fields, *Expected.model_fields, *(f"expected_{key}" for key in Expected.model_fields)}
# Commas divide names, but not strings: those may be sentences, or figures such as 1,204.
_NAMES, _TEXTS = re.compile(r"[,;|\n]"), re.compile(r"[;|\n]")
_SEPARATORS = {"strings": _TEXTS, "sources": _TEXTS, "entity": _TEXTS, "turns": re.compile(r"[|\n]")}
_SEPARATORS |= dict.fromkeys(("tags", "tools", "forbidden_tools", "modality", "agent", "fail"), _NAMES)
_JSON_CELLS = {*_SEPARATORS, "expected", "context", "fixtures", "tool_calls", "time_range"}


def read_test_set(path: Path) -> TestSet:
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise VerdictlakeError(f"{path}: a test set may be at most {MAX_FILE_BYTES // 10**6} MB.")
    if path.suffix.lower() in (".yaml", ".yml"):
        document = read_document(path)
        if isinstance(document.values, list):
            tests = [_test_in(document, place) for place in range(len(document.values))]
            document = Document({"tests": tests}, str(path))
    else:
        document = Document({"tests": _tests_in_table(path)}, str(path))
    test_set = document.validated(TestSet)
    if not test_set.tests:
        raise VerdictlakeError(f"{path}: it holds no tests.")
    return with_data_in(
        path.absolute().parent, test_set.model_copy(update={"name": test_set.name or path.stem})
    )


def _test_in(document: Document, place: int) -> Test:
    node = document.root.value[place] if document.root else None
    return Document(document.values[place], document.name, node).validated(Test)


def _tests_in_table(path: Path) -> list[Test]:
    from pipelines.ingest.tables import read_table

    rows = read_table(path, names=("id", "prompt", "turns", "tags", *_ALIASES)).rows()
    return [Document(_fields(row, f"{path}:{line}"), f"{path}:{line}").validated(Test) for line, row in rows]


def _fields(row: dict[str, Any], where: str) -> dict[str, Any]:
    """Gather flat columns into a test. A column that is no field of one goes into its context."""
    test: dict[str, Any] = {"expected": {}, "context": {}}
    for column, cell in row.items():
        is_expected = column.startswith(("expected.", "expected_"))
        key = _ALIASES.get(column) or (column[len("expected.") :] if is_expected else column)
        value = _value(key, cell)
        if key in ("expected", "context") and isinstance(value, dict):
            test[key] |= value
        elif key == "expected":
            test["expected"]["answer"] = value
        elif is_expected or key in Expected.model_fields:
            test["expected"][key] = value
        elif key in Test.model_fields:
            test[key] = value
        elif not column.startswith("context") and (close := _misspelt(column)):
            raise VerdictlakeError(f'{where}: a test has no field "{column}". Did you mean "{close[0]}"?')
        else:
            test["context"][re.sub(r"^context[._]", "", column)] = cell
    return test | {"expected": {key: _fractions_as_text(value) for key, value in test["expected"].items()}}


def _fractions_as_text(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_fractions_as_text, value))
    return str(value) if isinstance(value, float) else value


@cache
def _misspelt(column: str) -> list[str]:
    return get_close_matches(column, _COLUMNS, n=1, cutoff=0.85)


def _value(key: str, cell: Any) -> Any:
    value = parsed(cell) if key in _JSON_CELLS else cell
    if isinstance(value, str) and key in _SEPARATORS:
        return [part.strip() for part in _SEPARATORS[key].split(value) if part.strip()]
    if key == "safety" and str(value).lower() in ("false", "no", "0"):
        return False
    return value
