"""Judges, rules and the lake's settings, as a config file states them."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from pipelines.grading.graders import Grader, ModelGrader, all_graders
from pipelines.models.settings import (
    DEFAULT_TIMEOUT,
    PLAIN_NUMBER,
    Address,
    Budget,
    Count,
    Model,
    ModelName,
    Params,
    Price,
    Seconds,
    Settings,
)
from warehouse.errors import did_you_mean

MAX_CRITERIA = 100
TEXT_FIELDS = (
    "run_id", "agent", "arm", "status", "input", "output", "error",
    "model", "version", "session_id", "pair_id",
)  # fmt: skip
NUMBER_FIELDS = ("duration_ms", "input_tokens", "output_tokens", "cost_usd", "step_count", "tool_calls")
OBJECT_FIELDS = ("context", "expected", "input", "output")
FILTER_FIELDS = (*TEXT_FIELDS, *NUMBER_FIELDS, "tools", "context", "expected")


def _without_repeats(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f'"{name}" is there twice')


def _distinctly_named(items: list[Any]) -> list[Any]:
    _without_repeats(item if isinstance(item, str) else item.name for item in items)
    return items


def _printable(name: str) -> str:
    if not name.isprintable():
        raise ValueError("must be one line of printable text")
    return name


_DISTINCT = AfterValidator(_distinctly_named)
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_printable)
]
Names = Annotated[
    list[Name],
    BeforeValidator(lambda one: [one] if isinstance(one, str) else one),
    Field(min_length=1),
    _DISTINCT,
]


class RubricCriterion(Settings):
    name: Name
    description: Annotated[str, Field(min_length=1)]
    max_points: Annotated[float, Field(gt=0, le=1e6, strict=True), PLAIN_NUMBER]


class Rubric(Settings):
    name: Name
    criteria: Annotated[list[RubricCriterion], Field(min_length=1), _DISTINCT]


class Alert(Settings):
    below: Annotated[float, Field(gt=0, le=1, strict=True)]
    window: Literal[1, 10, 50, 100, "all"] = 10


class Judge(Settings):
    """An LLM with rubrics (`model`), a built-in grader (`builtin`) or a function (`python`)."""

    name: Name
    builtin: str | None = None
    options: dict[str, JsonValue] = Field(default_factory=dict)
    python: str | None = None
    model: ModelName | None = None
    api_base: Address | None = None
    max_tokens: Count | None = None
    params: Params = Field(default_factory=dict)
    price: Price | None = None
    timeout: Annotated[Seconds, PLAIN_NUMBER] = DEFAULT_TIMEOUT
    """For one call to the model or the function."""
    max_run_chars: Annotated[int, Field(ge=1_000, strict=True)] | None = None
    """A longer run is shortened. By default 100,000, or less if the model's window is smaller."""
    instructions: str = ""
    rubrics: Annotated[list[Rubric], _DISTINCT] = Field(default_factory=list)
    alert: Alert | None = None

    @property
    def kind(self) -> Literal["llm", "builtin", "python"]:
        return "builtin" if self.builtin else "python" if self.python else "llm"

    @property
    def grader(self) -> Grader | None:
        return all_graders()[self.builtin] if self.builtin else None

    @property
    def is_free(self) -> bool:
        """Say whether it is a built-in grader that needs no model."""
        return self.builtin is not None and self.model is None

    @property
    def rubric_names(self) -> list[str]:
        """A Python judge may name others when it runs."""
        return [rubric.name for rubric in self.rubrics] or [self.builtin or self.name]

    @property
    def model_settings(self) -> Model:
        return Model(**{name: getattr(self, name) for name in Model.model_fields})

    @field_validator("builtin")
    @classmethod
    def _known_grader(cls, name: str | None) -> str | None:
        if name is not None and name not in all_graders():
            hint = did_you_mean(name, all_graders()) or " `verdictlake graders` lists them."
            raise ValueError(f'there is no built-in grader "{name}".{hint}')
        return name

    @field_validator("options")
    @classmethod
    def _options_of_grader(cls, options: dict[str, JsonValue], info: ValidationInfo) -> dict[str, JsonValue]:
        if name := info.data.get("builtin"):
            all_graders()[name].options.model_validate(options)
        return options

    @field_validator("python")
    @classmethod
    def _module_and_function(cls, target: str | None) -> str | None:
        if target is not None and not re.fullmatch(r"\w[\w.]*:\w[\w.]*", target):
            raise ValueError('must be "module:function"')
        return target

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        for_model = {*Model.model_fields, "max_run_chars", "instructions"}
        if isinstance(self.grader, ModelGrader):
            what, needed, allowed = f'the grader "{self.builtin}"', ["model"], {"builtin", *for_model}
        elif self.builtin:
            what, needed, allowed = f'the grader "{self.builtin}"', [], {"builtin", "options"}
        elif self.python:
            what, needed, allowed = "a Python judge", [], {"python", "timeout"}
        elif self.model or self.rubrics:
            what, needed, allowed = "an LLM judge", ["model", "rubrics"], {"rubrics", *for_model}
        else:
            raise ValueError("needs `model` and `rubrics`, or `builtin`, or `python`")
        given = self.model_dump(exclude_defaults=True).keys()
        if missing := [key for key in needed if key not in given]:
            raise ValueError(f"{what} needs `{missing[0]}`")
        if extra := given - allowed - {"name", "alert"}:
            raise ValueError(f"{what} takes no `{min(extra)}`")
        if sum(len(rubric.criteria) for rubric in self.rubrics) > MAX_CRITERIA:
            raise ValueError(f"has more than {MAX_CRITERIA} criteria; split it into several judges")
        return self


class Filter(Settings):
    field: str
    op: Literal["equals", "not_equals", "contains", "exists"]
    value: str | bool | int | float | None = None

    @field_validator("field")
    @classmethod
    def _known_field(cls, field: str) -> str:
        root, _, path = field.partition(".")
        if field not in FILTER_FIELDS and not (path and root in OBJECT_FIELDS):
            hint = did_you_mean(root, FILTER_FIELDS) or f' For a key of the context, write "context.{field}".'
            raise ValueError(f'a run has no field "{field}".{hint}')
        return field

    @field_validator("value", mode="before")
    @classmethod
    def _scalar(cls, value: Any) -> Any:
        if not isinstance(value, str | int | float | None):
            raise ValueError("must be one text, number, true or false; put a date in quotes")
        return value

    @model_validator(mode="after")
    def _value_fits(self) -> Self:
        if (self.op == "exists") != (self.value is None):
            raise ValueError(f"`{self.op}` {'takes no' if self.op == 'exists' else 'needs a'} `value`")
        if self.field in TEXT_FIELDS and not isinstance(self.value, str | None):
            raise ValueError(f"`{self.field}` is text, so put the value in quotes")
        statuses = ("completed", "failed", "cancelled", "running")
        if self.field == "status" and self.op.endswith("equals") and self.value not in statuses:
            raise ValueError(f"a status is one of {', '.join(statuses)}")
        return self


class Rule(Settings):
    name: Name
    agents: Names
    """Agents' names, or `*` for all."""
    judges: Names
    sample_percent: Annotated[float, Field(ge=1, le=100, strict=True), PLAIN_NUMBER] = 10
    mode: Literal["single", "pair"] = "single"
    trigger: Literal["automatic", "manual"] = "automatic"
    paused: Annotated[bool, Field(strict=True)] = False
    instructions: str = ""
    filters: list[Filter] = Field(default_factory=list)

    @property
    def is_sampling(self) -> bool:
        return self.trigger == "automatic" and not self.paused

    def names_agent(self, agent: str) -> bool:
        return "*" in self.agents or agent in self.agents


class Drift(Settings):
    enabled: Annotated[bool, Field(strict=True)] = True
    false_alarm_every: str | int = "90d"
    """Days, as `90d`, or a number of verdicts."""

    @field_validator("false_alarm_every", mode="before")
    @classmethod
    def _days_or_verdicts(cls, every: Any) -> Any:
        is_days = isinstance(every, str) and re.fullmatch(r"[1-9][0-9]{0,5}d", every)
        if not (is_days or (type(every) is int and every >= 10)):
            raise ValueError('must be days, such as "90d", or a number of verdicts from 10 up')
        return every


class Config(Settings):
    budget: Budget = Budget()
    drift: Drift = Drift()
    judges: Annotated[list[Judge], _DISTINCT] = Field(default_factory=list)
    rules: Annotated[list[Rule], _DISTINCT] = Field(default_factory=list)

    def to_fields(self) -> dict[str, Any]:
        """Leave out defaults, except the two that decide what is spent."""
        values = self.model_dump(mode="json", exclude_defaults=True)
        values = {"budget": self.budget.model_dump()} | values
        for rule, fields in zip(self.rules, values.get("rules", []), strict=True):
            fields["sample_percent"] = rule.model_dump()["sample_percent"]
        return values

    def to_yaml(self) -> str:
        """Give the file that `apply` reads back as this config."""
        return yaml.safe_dump(self.to_fields(), sort_keys=False, allow_unicode=True, width=110)
