"""What is sent to a model, what comes back, and how a call can fail."""

from typing import Any, Literal

import msgspec

Message = dict[str, Any]
"""In OpenAI's chat format, whatever the provider."""


class Request(msgspec.Struct, frozen=True):
    messages: list[Message]
    schema: dict[str, Any] | None = None
    """The JSON schema that the reply must follow."""
    tools: list[dict[str, Any]] | None = None
    is_streamed: bool = False
    """Stream the reply, to measure the time to its first token."""
    reply_tokens: int = 4_096
    """The room that the reply needs, unless the model's settings give `max_tokens`."""

    @property
    def size(self) -> int:
        """In bytes, which no count of its tokens can pass."""
        return len(msgspec.json.encode(self))


class ToolCall(msgspec.Struct, frozen=True):
    id: str
    name: str
    arguments: str
    """As the model wrote them, which may not be valid JSON."""


class Answer(msgspec.Struct, frozen=True, omit_defaults=True):
    text: str = ""
    finish_reason: str = "stop"
    refusal: str | None = None
    reasoning: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    thoughts: dict[str, Any] = {}
    """The signed thinking behind the tool calls, as fields that the provider wants back in this turn."""
    input_tokens: int | None = None
    """Cached ones included."""
    output_tokens: int | None = None
    cost_usd: float | None = None
    """None when the price or the usage is unknown."""
    duration_ms: float = 0
    ttft_ms: float | None = None

    def as_message(self) -> Message:
        """Give the turn to append to the conversation."""
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in self.tool_calls
        ]
        return {"role": "assistant", "content": self.text} | ({"tool_calls": calls} if calls else {})


class Fault(msgspec.Struct, frozen=True):
    """One call that gave no answer."""

    kind: Literal["busy", "down", "timeout", "setup", "too_long", "refused", "lost"]
    """`setup` would fail any request, `refused` perhaps only this one. `lost` died with its worker."""
    message: str
    retry_after: float | None = None

    @property
    def may_be_billed(self) -> bool:
        return self.kind in ("timeout", "lost")


class Subject(msgspec.Struct, frozen=True):
    """What a call is for: spend is listed by it, and its answers are kept until it is finished."""

    run_id: str
    agent: str
    judge: str | None = None
    purpose: Literal["grading", "pair", "trial", "target"] = "grading"
    campaign_id: str | None = None
    paired_run_id: str | None = None
    attempt: int = 0
    """An answer that was kept for one attempt is not used for another."""


class CallFailedError(Exception):
    """This request failed for a reason of its own. Others may succeed."""


class TooLongError(CallFailedError):
    """The request does not fit the model's context window."""


class PostponedError(Exception):
    """Nothing is wrong with this request, but this job will not get its answer. Leave the work due."""


class OverBudgetError(PostponedError):
    """The call could pass the job's cap or the lake's daily budget."""


class ModelStoppedError(PostponedError):
    """The key or the model's settings are wrong, or the provider is down."""


class BatchedError(PostponedError):
    """The request waits in a provider's batch, which a later job collects."""
