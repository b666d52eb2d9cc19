"""What a model costs and holds."""

import msgspec

from pipelines.models.messages import Request
from pipelines.models.settings import Model

BATCH_DISCOUNT = 0.5
_THINKING_TOKENS = 4_096
_THINKING_TOKENS_BY_EFFORT = {"xhigh": 8_192, "max": 16_384}  # The budgets that litellm gives Claude.


class Rates(msgspec.Struct, frozen=True):
    """US dollars for one token."""

    input: float
    output: float

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return input_tokens * self.input + output_tokens * self.output


class Terms(msgspec.Struct, frozen=True):
    provider: str | None
    """None if litellm cannot tell it from the model's name."""
    rates: Rates | None = None
    dearest_rates: Rates | None = None
    """With cache writes, long prompts and the chosen service tier."""
    window: int | None = None
    most_output: int | None = None
    may_think: bool = True
    caches_at_breakpoints: bool = False

    @property
    def is_priced_by_reply(self) -> bool:
        """OpenRouter's reply states its cost, and Azure's names the model behind the deployment."""
        return self.provider in ("openrouter", "azure")

    def max_tokens(self, model: Model, reply_tokens: int) -> int:
        """Give the limit that is sent. Thinking counts against it, and without one no cost has a bound."""
        wanted = reply_tokens + _thinking_tokens(model) * self.may_think
        return model.max_tokens or min(wanted, self.most_output or wanted)

    def most_usd(self, model: Model, request: Request) -> float:
        """Give the most that a call can cost, or zero if the price is unknown."""
        if self.dearest_rates is None:
            return 0
        return self.dearest_rates.of(request.size, self.max_tokens(model, request.reply_tokens))


def _thinking_tokens(model: Model) -> int:
    """Claude refuses a limit that is not above its budget for thinking."""
    match model.params:
        case {"thinking": {"budget_tokens": int(budget)}}:
            return max(budget, _THINKING_TOKENS)
        case {"reasoning_effort": str(effort)}:
            return _THINKING_TOKENS_BY_EFFORT.get(effort, _THINKING_TOKENS)
    return _THINKING_TOKENS
