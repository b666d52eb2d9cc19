"""Tests, and the tools and data that they run against."""

import re
from collections import Counter
from datetime import date
from typing import Annotated, Any, Literal, Self

import xxhash
from pydantic import BeforeValidator, Field, JsonValue, field_validator, model_validator

from pipelines.grading.config import Name
from pipelines.grading.graders import Grader
from pipelines.models.settings import Count, Settings
from pipelines.run import as_text

_JSON_TYPES = ("string", "integer", "number", "boolean", "array", "object")


def _dates_as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _dates_as_text(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_dates_as_text(inner) for inner in value]
    return value.isoformat() if isinstance(value, date) else value


def _scalar_as_text(value: Any) -> Any:
    """Not a fraction: YAML has by now made 1.1 of 1.10."""
    return str(value) if type(value) is int else _dates_as_text(value)


ONE_OR_MANY = BeforeValidator(lambda one: one if isinstance(one, list) else [one])
Json = Annotated[JsonValue, BeforeValidator(_dates_as_text)]
Text = Annotated[str, Field(pattern=r"\S"), BeforeValidator(_scalar_as_text)]
Texts = Annotated[list[Text], ONE_OR_MANY]
Label = Annotated[Name, BeforeValidator(_scalar_as_text)]


class ExpectedCall(Settings):
    name: Name
    args: Json = {}


class Expected(Settings):
    answer: Texts | None = None
    reference: Texts | None = None
    strings: Texts | None = None
    modality: Texts | None = None
    agent: Texts | None = None
    tools: Texts | None = None
    forbidden_tools: Texts | None = None
    tool_calls: list[ExpectedCall] | None = None
    sources: Texts | None = None
    safety: Json = None
    entity: Texts | None = None
    ambiguity: Text | None = None
    time_range: Json = None

    def stated(self) -> dict[str, Any]:
        """Give what a run carries as `expected`."""
        stated = self.model_dump(exclude_defaults=True)
        return stated | {
            key: stated[key][0] for key in ("answer", "reference") if len(stated.get(key, ())) == 1
        }


class Fixture(Settings):
    """What a tool answers to a call that has these arguments."""

    args: dict[str, Json] = {}
    result: Json = None
    error: Text | None = None


class Failure(Settings):
    tool: Name
    error: Text = "The service is unavailable."
    times: Count | Literal["always"] = 1

    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        return {"tool": value} if isinstance(value, str) else value


class Tool(Settings):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
    description: str = ""
    parameters: dict[str, Json] = {}
    """A JSON schema, or each argument's type or schema by its name."""
    fixtures: list[Fixture] = []
    sql: str | None = None
    """Arguments are bound as `$name`. If this is nothing but `$name`, that argument is the query."""

    @field_validator("parameters")
    @classmethod
    def _as_schema(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("type") == "object" and "properties" in given:
            return given
        for name, kind in given.items():
            if not isinstance(kind, dict) and kind not in _JSON_TYPES:
                raise ValueError(f'the type of "{name}" must be a schema or one of {", ".join(_JSON_TYPES)}')
        properties = {
            name: kind if isinstance(kind, dict) else {"type": kind} for name, kind in given.items()
        }
        return {"type": "object", "properties": properties, "required": list(properties)}


class Test(Settings):
    id: Label = ""
    prompt: Text | None = None
    turns: Annotated[list[Text], Field(max_length=200)] = []
    tags: Annotated[list[Label], ONE_OR_MANY] = []
    expected: Expected = Expected()
    context: dict[str, Json] = {}
    fixtures: dict[str, Annotated[list[Fixture], ONE_OR_MANY]] = {}
    """By tool. They come before the tool's own, and may name a tool that the set does not define."""
    fail: Annotated[list[Failure], ONE_OR_MANY] = []
    source_run_id: str | None = None

    @property
    def requests(self) -> list[str]:
        return [self.prompt] if self.prompt else self.turns

    @property
    def digest(self) -> str:
        content = self.model_dump_json(exclude_defaults=True, exclude={"id", "tags", "source_run_id"})
        return xxhash.xxh3_64_hexdigest(content.encode())

    def suits(self, grader: Grader) -> bool:
        """Say whether it expects what the grader needs."""
        stated = (getattr(self.expected, key) for key in grader.expects)
        return not grader.expects or any(value not in (None, False) for value in stated)

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if bool(self.prompt) == bool(self.turns):
            raise ValueError("a test needs either `prompt` or `turns`")
        return self


class TestSet(Settings):
    name: Label = ""
    description: str = ""
    now: Text | None = None
    """The time at which its questions are asked, so that "last week" stays within its data."""
    data: dict[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], str | list[dict[str, Json]]] = {}
    """Each table's file, or its rows."""
    tools: list[Tool] = []
    tests: list[Test] = []

    @property
    def has_tool_results(self) -> bool:
        return any(tool.sql or tool.fixtures for tool in self.tools) or any(
            test.fixtures for test in self.tests
        )

    @field_validator("tests")
    @classmethod
    def _with_distinct_ids(cls, tests: list[Test]) -> list[Test]:
        for name, count in Counter(test.id for test in tests if test.id).items():
            if count > 1:
                raise ValueError(f'{count} tests have the id "{name}"')
        seen = Counter(test.id for test in tests)
        return [test if test.id else test.model_copy(update={"id": _made_id(test, seen)}) for test in tests]


def _made_id(test: Test, seen: Counter[str]) -> str:
    """Name a test after what it asks, so that it keeps its id when others are added or moved."""
    words = "-".join(re.findall(r"\w+", test.requests[0].lower())[:5])[:40]
    name = f"{words}-{xxhash.xxh3_64_hexdigest(as_text(test.requests).encode())[:6]}"
    seen[name] += 1
    return name if seen[name] == 1 else f"{name}-{seen[name]}"
