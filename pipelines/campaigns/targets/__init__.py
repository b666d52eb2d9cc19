"""What a campaign can ask: a model, an HTTP endpoint or a Python function."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from pipelines.campaigns.toolbox import TargetFailedError, Toolbox
from pipelines.models.messages import Message, Subject, ToolCall
from pipelines.run import Step


@dataclass
class Conversation:
    subject: Subject
    context: dict[str, Any]
    toolbox: Toolbox
    messages: list[Message] = field(default_factory=list)
    thoughts: dict[int, dict[str, Any]] = field(default_factory=dict)
    """What a model wants back with each of its turns, by that turn's place in `messages`."""
    cookies: dict[str, str] = field(default_factory=dict)
    """Those that an endpoint has set."""

    @property
    def request(self) -> str:
        return next(str(each["content"]) for each in reversed(self.messages) if each["role"] == "user")


class Reply(msgspec.Struct, kw_only=True):
    """An answer, or else tool calls that want results."""

    output: Any = None
    tool_calls: tuple[ToolCall, ...] = ()
    reasoning: str | None = None
    steps: list[Step] = []
    error: str | None = None
    model: str | None = None
    version: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    duration_ms: float = 0
    ttft_ms: float | None = None


Ask = Callable[[Conversation], Awaitable[Reply]]


def reply_from(value: Any) -> Reply:
    """Read JSON that an endpoint or a function gave: a run's fields, or else the answer itself."""
    if not (isinstance(value, dict) and value.keys() & {"output", "tool_calls", "error"}):
        return Reply(output=value)
    if value.get("error") and not isinstance(value["error"], str):
        value = value | {"error": msgspec.json.encode(value["error"]).decode()}
    if "output" not in value and not (value.get("error") or value.get("tool_calls")):
        return Reply(output=value)
    try:
        calls = [_tool_call(number, call) for number, call in enumerate(value.get("tool_calls") or ())]
        stated = {key: inner for key, inner in value.items() if inner is not None and key != "ttft_ms"}
        return msgspec.convert(stated | {"tool_calls": calls}, Reply)
    except (msgspec.ValidationError, KeyError, TypeError, AttributeError) as error:
        raise TargetFailedError(f"The reply is not in the form of a run: {error}") from error


def _tool_call(number: int, call: dict[str, Any]) -> dict[str, str]:
    function = call.get("function", call)
    arguments = function.get("arguments", function.get("args", {}))
    text = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    return {"id": call.get("id") or f"call_{number}", "name": function["name"], "arguments": text}
