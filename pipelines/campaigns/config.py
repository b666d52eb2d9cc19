"""A campaign, as its file states it."""

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from pipelines.campaigns.test_sets import ONE_OR_MANY, Label, TestSet
from pipelines.grading.config import Name
from pipelines.grading.graders import all_graders
from pipelines.models.masking import has_credential
from pipelines.models.settings import (
    DEFAULT_TIMEOUT,
    Address,
    Count,
    Model,
    ModelName,
    Params,
    Price,
    Seconds,
    Settings,
)
from warehouse.errors import did_you_mean

MAX_ITERATIONS = 100
CampaignType = Literal["support", "agent"]
_KEYS_OF_KIND = {
    "model": {*Model.model_fields, "stream"},
    "http": {"http", "headers", "concurrency"},
    "python": {"python", "folder", "concurrency"},
}


class Target(Settings):
    name: Label = ""
    model: ModelName | None = None
    http: Address | None = None
    python: Annotated[str, Field(pattern=r"^\w[\w.]*:\w[\w.]*$")] | None = None
    system_prompt: str | None = None
    timeout: Seconds = DEFAULT_TIMEOUT
    """For one reply."""
    api_base: Address | None = None
    max_tokens: Count | None = None
    params: Params = {}
    price: Price | None = None
    stream: bool | None = None
    """By default, only when the `ttft` grader is chosen."""
    headers: dict[str, str] = {}
    """`$NAME` in a value stands for that environment variable."""
    folder: str | None = None
    """Where the function's module is: by default, beside the campaign's file."""
    concurrency: Count = 8

    @property
    def kind(self) -> str:
        return next(kind for kind in _KEYS_OF_KIND if getattr(self, kind))

    @property
    def description(self) -> str:
        # An address's query may hold a secret, and reports are shared.
        return self.model or self.python or urlsplit(self.http or "")._replace(query="").geturl()

    @property
    def model_settings(self) -> Model:
        return Model(**{name: getattr(self, name) for name in Model.model_fields})

    @field_validator("headers")
    @classmethod
    def _without_secrets(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            is_secret = any(word in name.lower() for word in ("auth", "key", "token", "secret", "cookie"))
            if "$" not in value and (is_secret or has_credential(value)):
                raise ValueError(f'a credential cannot be stored in the lake; for "{name}", write $VARIABLE')
        return headers

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in _KEYS_OF_KIND) != 1:
            raise ValueError("a target needs exactly one of `model`, `http` and `python`")
        given = self.model_dump(exclude_defaults=True).keys()
        if extra := given - _KEYS_OF_KIND[self.kind] - {"name", "system_prompt", "timeout"}:
            raise ValueError(f"a `{self.kind}` target takes no `{min(extra)}`")
        return self


class ChosenGrader(Settings):
    """A grader's name, with any of its options beside it."""

    model_config = ConfigDict(extra="allow")
    name: str

    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _known(self) -> Self:
        if (grader := all_graders().get(self.name)) is None:
            hint = did_you_mean(self.name, all_graders()) or " `verdictlake graders` lists them."
            raise ValueError(f'there is no grader "{self.name}".{hint}')
        grader.options.model_validate(self.model_extra)
        return self


GraderModel = Annotated[Model, BeforeValidator(lambda one: {"model": one} if isinstance(one, str) else one)]


class Setup(Settings):
    """All of a campaign but its tests."""

    type: CampaignType = "support"
    targets: list[Target] = []
    iterations: Annotated[Count, Field(le=MAX_ITERATIONS)] = 1
    max_steps: Count = 20
    """The most tool calls in one turn."""
    grader_model: GraderModel | None = None
    graders: Annotated[list[ChosenGrader], Field(min_length=1), ONE_OR_MANY] | None = None
    """By default, all that are available."""
    string_match: Literal["all", "best"] = "all"


class CampaignFile(Setup, TestSet):
    """Its own `tools`, `data` and `now` serve every test set that it names."""

    name: Name
    target: Target | None = None
    tags: Annotated[list[Label], ONE_OR_MANY] = []
    test_sets: Annotated[list[str], ONE_OR_MANY] = []

    @model_validator(mode="before")
    @classmethod
    def _paths_among_tests(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or "test_sets" in fields:
            return fields
        tests = fields["tests"] if isinstance(fields.get("tests"), list) else [fields.get("tests", {})]
        paths = [test for test in tests if isinstance(test, str)]
        return (
            fields | {"test_sets": paths, "tests": [t for t in tests if t not in paths]} if paths else fields
        )

    @model_validator(mode="after")
    def _has_targets(self) -> Self:
        if bool(self.target) == bool(self.targets):
            raise ValueError("a campaign needs either `target` or `targets`; no model is chosen for you")
        return self
