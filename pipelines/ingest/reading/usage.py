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


def langfuse_tokens(details: Any) -> Tokens:
    """Langfuse splits cached and reasoning tokens off, under names with `input` or `output` in them."""
    details = mapping(details)
    sent, received = (
        total(count(tokens) for name, tokens in details.items() if side in name)
        for side in ("input", "output")
    )
    whole = count(first(details, "total", "total_tokens"))
    # Some producers' details are parts of their totals, or have a provider's own names.
    is_split = (sent or received) and not (whole and (sent or 0) + (received or 0) > whole)
    return (sent, received) if is_split and "prompt_tokens" not in details else tokens_in(details)
