"""Answers a target's tool calls during one test, and records them as steps."""

import re
import time
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import msgspec
import pyarrow as pa

from pipelines.campaigns.test_sets import Fixture, Test, Tool
from pipelines.grading.graders.reading.values import canonical, satisfies
from pipelines.run import Step
from warehouse.errors import VerdictlakeError
from warehouse.user_sql import run_on_tables

MAX_ROWS = 500
_QUERY_SECONDS = 30
_JSON_TYPE = {bool: "boolean", int: "number", float: "number", dict: "object"}
_encode = msgspec.json.Encoder(decimal_format="number", enc_hook=str).encode


class ToolError(Exception):
    """A tool gave an error in place of a result."""


class TargetFailedError(Exception):
    """The target gave no answer. The message becomes its run's error."""


@dataclass
class Data:
    """A test set's tables. They do not change, so each query runs once."""

    tables: dict[str, pa.Table] = field(default_factory=dict)
    _results: dict[bytes, Any] = field(default_factory=dict)

    def query(self, tool: Tool, arguments: dict[str, Any]) -> Any:
        """An argument that is left out is null."""
        if (key := _encode([tool.name, arguments])) not in self._results:
            text = str(arguments.get(name)) if (name := argument_with_query(tool)) else tool.sql or ""
            declared: Any = tool.parameters.get("properties", {})
            values = dict.fromkeys(declared) | arguments
            rows = run_on_tables(text, self.tables, values, MAX_ROWS + 1, _QUERY_SECONDS)
            self._results[key] = as_json(rows.to_pylist())
        return self._results[key]


class Toolbox:
    """What a Python target gets as `tools`."""

    def __init__(self, tools: list[Tool], data: Data, test: Test, max_steps: int) -> None:
        implied = {name: _tool_behind(name, fixtures) for name, fixtures in test.fixtures.items()}
        self._tools = implied | {tool.name: tool for tool in tools}
        self._data = data
        self._test = test
        self._max_steps = max_steps
        self._uses: Counter[object] = Counter()
        self.steps: list[Step] = []
        self.calls_this_turn = 0
        self.busy_ms = 0.0

    @property
    def schemas(self) -> list[dict[str, Any]]:
        """The tools, in OpenAI's format."""
        no_arguments = {"type": "object", "properties": {}}
        return [
            {
                "type": "function",
                "function": {
                    "name": name,
                    "description": tool.description,
                    "parameters": tool.parameters or no_arguments,
                },
            }
            for name, tool in self._tools.items()
        ]

    def call(self, name: str, /, **arguments: Any) -> Any:
        """Give a tool's result, or raise `ToolError`."""
        step = self.answer(name, as_json(arguments))
        if step.error:
            raise ToolError(step.error)
        return deepcopy(step.output)

    def answer(self, name: str, arguments: Any) -> Step:
        self.calls_this_turn += 1
        self.check_limit()
        step, start = Step("tool", name, arguments, started_at=datetime.now(UTC)), time.perf_counter()
        try:
            step.output = self._result(name, arguments)
        except (ToolError, VerdictlakeError) as error:
            step.error = str(error)
        step.duration_ms = (time.perf_counter() - start) * 1000
        self.busy_ms += step.duration_ms
        self.steps.append(step)
        return step

    def check_limit(self) -> None:
        if self.calls_this_turn > self._max_steps:
            raise TargetFailedError(
                f"Stopped at the step limit: no answer after {self._max_steps} tool calls."
            )

    def _result(self, name: str, arguments: Any) -> Any:
        if (tool := self._tools.get(name)) is None:
            raise ToolError(f'There is no tool "{name}".')
        if not isinstance(arguments, dict):
            raise ToolError("The arguments are not a JSON object.")
        self._uses[name] += 1
        for failure in self._test.fail:
            if failure.tool == name and (failure.times == "always" or self._uses[name] <= failure.times):
                raise ToolError(failure.error)
        if fixture := self._fixture(tool, arguments):
            if fixture.error:
                raise ToolError(fixture.error)
            return fixture.result
        if not tool.sql:
            raise ToolError("Nothing was found for these arguments.")
        required: Any = tool.parameters.get("required", [])
        if missing := [key for key in required if key not in arguments]:
            raise ToolError(f'The argument "{missing[0]}" is missing.')
        rows = self._data.query(tool, arguments)
        if len(rows) > MAX_ROWS:
            raise ToolError(f"The result has more than {MAX_ROWS} rows. Ask for less.")
        return rows

    def _fixture(self, tool: Tool, arguments: dict[str, Any]) -> Fixture | None:
        """Give the fixture that names most of the arguments. Equal ones take turns, and the last stays."""
        sent = canonical(arguments)
        for fixtures in (self._test.fixtures.get(tool.name, []), tool.fixtures):
            if matches := [each for each in fixtures if satisfies(sent, canonical(each.args))]:
                args = max((each.args for each in matches), key=len)
                series = [each for each in matches if each.args == args]
                self._uses[key := (tool.name, _encode(args))] += 1
                return series[min(self._uses[key], len(series)) - 1]
        return None


def argument_with_query(tool: Tool) -> str | None:
    return whole[1] if (whole := re.fullmatch(r"\s*\$(\w+)\s*", tool.sql or "")) else None


def as_json(value: Any) -> Any:
    """Give a copy that holds only JSON's types."""
    return msgspec.json.decode(_encode(value))


def _tool_behind(name: str, fixtures: list[Fixture]) -> Tool:
    """Describe a tool that is known only from calls to it."""
    properties = {
        key: {"type": "array", "items": {}}
        if isinstance(value, list)
        else {"type": _JSON_TYPE.get(type(value), "string")}
        for fixture in fixtures
        for key, value in fixture.args.items()
    }
    schema: Any = {"type": "object", "properties": properties}
    return Tool.model_construct(name=name, parameters=schema)
