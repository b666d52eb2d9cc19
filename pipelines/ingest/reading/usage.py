"""Reads token counts in each provider's spelling."""

from typing import Any

from pipelines.ingest.reading.values import count, first, mapping, total

Tokens = tuple[int | None, int | None]

_INPUT = ("prompt_tokens", "promptTokens", "input_tokens", "inputTokens", "input", "prompt_token_count")
_OUTPUT = (
    "completion_tokens", "completionTokens", "output_tokens", "outputTokens", "output",
    "candidates_token_count",
)  # fmt: skip
_ANTHROPIC_CACHE = ("cache_read_input_tokens", "cache_creation_input_tokens")


def tokens_in(usage: Any) -> Tokens:
    """Give input and output tokens. Input includes cached tokens, which Anthropic alone reports apart."""
    usage = mapping(usage)
    if not usage:
        return None, None
    sent = count(first(usage, *_INPUT))
    if "prompt_tokens" not in usage and "total_tokens" not in usage:
        sent = total([sent, *(count(usage.get(key)) for key in _ANTHROPIC_CACHE)])
    return sent, count(first(usage, *_OUTPUT))
