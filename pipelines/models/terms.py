"""What a model costs and holds."""

import msgspec

from pipelines.models.messages import Request
from pipelines.models.settings import Model

BATCH_DISCOUNT = 0.5
_THINKING_TOKENS = 4_096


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

    def max_tokens(self, model: Model, reply_tokens: int) -> int:
        """Give the limit that is sent. Thinking counts against it, and without one no cost has a bound."""
        wanted = reply_tokens + _THINKING_TOKENS * self.may_think
        return model.max_tokens or min(wanted, self.most_output or wanted)

    def most_usd(self, model: Model, request: Request) -> float:
        """Give the most that a call can cost, or zero if the price is unknown."""
        if self.dearest_rates is None:
            return 0
        return self.dearest_rates.of(request.size, self.max_tokens(model, request.reply_tokens))
