"""What a call is likely to cost."""

from pipelines.models import provider
from pipelines.models.messages import Request
from pipelines.models.settings import Model

_BYTES_PER_TOKEN = 3.7


def input_tokens(request: Request) -> int:
    return round(request.size / _BYTES_PER_TOKEN)


def estimate_call(model: Model, request: Request, output_tokens: int) -> tuple[int, float | None]:
    """Give the input tokens, and the cost if the price is known."""
    tokens, rates = input_tokens(request), provider.terms_of(model).rates
    return tokens, rates.of(tokens, output_tokens) if rates else None
