"""How a config file names a model."""

import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, PlainSerializer

from pipelines.models.masking import has_credential

_SECRET_NAME = re.compile(r"key$|secret|password|credential|authorization|(?<![a-z])token$", re.IGNORECASE)
_OWN_SETTINGS = {"model", "api_base", "max_tokens", "timeout"}
# These would change what is asked, or make calls that the budget does not see.
_MANAGED = {
    "messages", "stream", "n", "tools", "base_url", "max_completion_tokens",
    "num_retries", "max_retries", "fallbacks", "mock_response", "context_window_fallback_dict",
}  # fmt: skip


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _holds_secret(value: Any) -> bool:
    if isinstance(value, dict):
        return any(
            (_SECRET_NAME.search(name) and name != "prompt_cache_key") or _holds_secret(inner)
            for name, inner in value.items()
        )
    return has_credential(str(value))


def _check_params(params: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if own := params.keys() & _OWN_SETTINGS:
        raise ValueError(f'"{min(own)}" goes beside `params`, not in it')
    if managed := params.keys() & _MANAGED:
        raise ValueError(f'"{min(managed)}" cannot be set')
    if _holds_secret(params):
        raise ValueError("a credential cannot be stored in the lake; set the provider's environment variable")
    return params


def _check_address(address: str) -> str:
    parts = urlsplit(address)
    if parts.scheme not in {"http", "https"} or not parts.hostname:
        raise ValueError("must be an http:// or https:// address")
    if parts.username or parts.password or has_credential(address):
        raise ValueError("a credential cannot be stored in the lake; set the provider's environment variable")
    return address


Amount = Annotated[float, Field(ge=0, strict=True)]
Count = Annotated[int, Field(gt=0, strict=True)]
Seconds = Annotated[float, Field(gt=0, strict=True)]
ModelName = Annotated[str, Field(pattern=r"^\S+$")]
Address = Annotated[str, AfterValidator(_check_address)]
Params = Annotated[dict[str, JsonValue], AfterValidator(_check_params)]

PLAIN_NUMBER = PlainSerializer(lambda number: int(number) if number == int(number) else number)

DEFAULT_TIMEOUT = 180.0


class Budget(Settings):
    usd_per_day: Annotated[Amount, PLAIN_NUMBER] | None = 10
    """Over all jobs, in a UTC day, for models with a known price. None is no limit."""


class Price(Settings):
    """US dollars for a million tokens."""

    input: Amount
    output: Amount


class Model(Settings):
    model: ModelName
    """Any litellm `provider/model`."""
    api_base: Address | None = None
    max_tokens: Count | None = None
    params: Params = Field(default_factory=dict)
    price: Price | None = None
    """For a model that litellm's price list lacks, or that you get at another price."""
    timeout: Seconds = DEFAULT_TIMEOUT
