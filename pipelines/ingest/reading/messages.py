"""Reads a chat message in any provider's or framework's spelling.

Traces carry whatever their client library was given, so every format needs every spelling: OpenAI chat and
Responses, Anthropic, Bedrock, Gemini, the GenAI conventions, LangChain, Inspect and the Vercel AI SDK.
"""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import msgspec

from pipelines.ingest.reading.values import dig, error_text, first, label, mapping, mappings, parsed
from pipelines.run import as_text

ROLES = {
    **dict.fromkeys(("system", "developer", "SystemMessage"), "system"),
    **dict.fromkeys(("user", "human", "HumanMessage"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "agent", "AIMessage", "AIMessageChunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython", "tool-response", "ToolMessage"), "tool"),
    "tool-call": "assistant",
}
_ITEM_ENDINGS = ("_call", "_call_output", "reasoning")
_VERCEL_OUTPUTS = ("text", "json", "content", "error-text", "error-json")


class Call(msgspec.Struct, gc=False):
    id: str | None
    name: str | None
    args: Any


class Result(msgspec.Struct, gc=False):
    call_id: str | None
    name: str | None
    output: Any
    error: str | None = None


class Message(msgspec.Struct, gc=False):
    role: str
    text: str = ""
    reasoning: str = ""
    calls: tuple[Call, ...] = ()
    results: tuple[Result, ...] = ()

    def say(self, text: Any) -> None:
        if text:
            text = as_text(text)
            self.text = f"{self.text}\n{text}" if self.text else text


def is_message(value: Any) -> bool:
    if type(value) is list:
        return len(value) == 2 and type(value[0]) is str and value[0] in ROLES
    if type(value) is not dict:
        return False
    if type(value.get("role")) is str:
        return not value.keys().isdisjoint(("content", "parts", "tool_calls", "function_call", "blocks"))
    kind = value.get("type") or value.get("from")
    if kind == "constructor":
        return _class_name(value) in ROLES
    if type(kind) is not str:
        return False
    is_chat = kind in ROLES and not value.keys().isdisjoint(("content", "data", "value"))
    return is_chat or kind.endswith(_ITEM_ENDINGS)


def read_message(raw: Any, default_role: str = "user") -> Message:
    if type(raw) is not dict:
        role, content = raw if is_message(raw) else (default_role, raw)
        raw = {"role": role, "content": content}
    role = raw.get("role")
    if type(role) is not str:
        role = label(raw.get("type") or raw.get("from")) or default_role
        if role.endswith(_ITEM_ENDINGS):
            return _responses_item(raw, role)
        if role == "constructor":
            role = _class_name(raw)
        raw = mapping(raw.get("kwargs") or raw.get("data")) or raw
    message = Message(ROLES.get(role) or ROLES.get(role.lower().rpartition(".")[2], default_role))
    content = raw.get("content") or raw.get("parts") or raw.get("value") or raw.get("blocks")
    if type(content) is str:
        message.text = content
    elif content:
        for block in _rejoined(content) if type(content) is list else [content]:
            _add_block(message, block)
    if message.role == "tool":
        if not message.results:
            message.results = (_tool_result(raw, content),)
        message.text = ""
    elif message.role == "assistant" and len(raw) > 2 - (content is None):
        _add_reply_fields(message, raw)
    return message


def plain(content: Any) -> Any:
    """Give a list of text blocks as its text, and any other content as it is."""
    if type(content) is not list or not content:
        return content
    texts = [block.get("text") if _is_text_block(block) else None for block in content]
    return "\n".join(map(str, texts)) if all(type(text) is str for text in texts) else content


def _rejoined(blocks: list[Any]) -> list[Any]:
    """Anthropic cuts a sentence into blocks wherever a citation starts or ends."""
    if len(blocks) < 2 or not any(type(block) is dict and block.get("citations") for block in blocks):
        return blocks
    return [
        each
        for is_text, group in groupby(blocks, _is_text_block)
        for each in (["".join(as_text(block.get("text")) for block in group)] if is_text else group)
    ]


def _is_text_block(block: Any) -> bool:
    return type(block) is dict and (len(block) == 1 or str(block.get("type")).endswith("text"))


def _class_name(serialised: dict[str, Any]) -> str:
    path = serialised.get("id")
    return str(path[-1]) if type(path) is list and path else ""


def _add_reply_fields(message: Message, raw: dict[str, Any]) -> None:
    listed = raw.get("tool_calls") or raw.get("toolCalls") or dig(raw.get("additional_kwargs"), "tool_calls")
    if listed:
        # LangChain lists again the calls that are among an Anthropic reply's blocks.
        message.calls = tuple(map(_call, mappings(listed)))
    elif raw.get("function_call"):
        message.calls = (_call(mapping(raw["function_call"])),)
    message.say(raw.get("refusal") or dig(raw.get("audio"), "transcript"))
    message.reasoning = message.reasoning or label(first(raw, "reasoning_content", "reasoning")) or ""


def _call(raw: dict[str, Any]) -> Call:
    function = raw.get("function")
    named = function if type(function) is dict else mapping(raw.get("custom")) or raw
    return Call(
        label(raw.get("call_id") or raw.get("id") or first(raw, "toolUseId", "toolCallId", "tool_call_id")),
        label(named.get("name") or first(raw, "function", "toolName", "function_name", "tool_name")),
        parsed(first(named, "arguments", "args", "input", "action")),
    )


def _tool_result(raw: dict[str, Any], output: Any) -> Result:
    error = error_text(raw.get("error"))
    if type(output) is dict and output.keys() == {"type", "value"} and output["type"] in _VERCEL_OUTPUTS:
        error = first_line(output["value"]) if output["type"].startswith("error") else error
        output = output["value"]
    output = plain(output)
    if error is None and (raw.get("is_error") or raw.get("isError") or raw.get("status") == "error"):
        error = first_line(output)
    elif error is None and type(output) is str and output.startswith("Error:") and "is_error" not in raw:
        # Chat has no flag for a failed tool, and this is how frameworks say it.
        error = first_line(output)
    call_id = first(raw, "tool_call_id", "tool_use_id", "call_id", "toolUseId", "toolCallId", "id")
    return Result(label(call_id), label(first(raw, "name", "function", "toolName")), output, error)


def first_line(output: Any) -> str:
    """Name a failure by the start of its output, which is kept whole beside it."""
    return as_text(output).strip().partition("\n")[0][:200] or "The tool failed."


def _responses_item(item: dict[str, Any], kind: str) -> Message:
    if kind == "reasoning":
        thoughts = plain(item.get("summary") or item.get("content"))
        return Message("assistant", reasoning=label(thoughts) or "")
    if kind.endswith("_output"):
        return Message("tool", results=(_tool_result(item, item.get("output")),))
    call = _call(item)
    if call.name is not None and kind != "mcp_call":
        return Message("assistant", calls=(call,))
    # The provider ran this tool itself, so the call and its result are one item.
    call.name = call.name or kind.removesuffix("_call")
    call.args = call.args or first(item, "queries", "code", "operation")
    output = first(item, "output", "outputs", "results", "result")
    has_ended = output is not None or item.get("error")
    return Message("assistant", calls=(call,), results=(_tool_result(item, output),) if has_ended else ())


def _add_block(message: Message, block: Any) -> None:
    if type(block) is not dict:
        message.say(block)
        return
    kind = block.get("type") or block.get("block_type")
    if type(kind) is not str:
        # Bedrock and Gemini name a block by its one filled key.
        kind = next((key for key in block if key in _BLOCKS and block[key] is not None), "")
        if type(block.get(kind)) is dict:
            block = block[kind]
    add = _BLOCKS.get(kind) or (_add_result if kind.endswith("_tool_result") else _add_other)
    add(message, block)


def _add_text(message: Message, block: dict[str, Any]) -> None:
    if block.get("thought"):
        _add_reasoning(message, block)
        return
    text = block.get("text") or block.get("content") or block.get("refusal")
    message.say(text.get("value", text) if type(text) is dict else text)


def _add_reasoning(message: Message, block: dict[str, Any]) -> None:
    thought = first(block, "thinking", "reasoning", "text", "content") or dig(block, "reasoningText", "text")
    if not block.get("redacted"):
        message.reasoning += label(thought) or ""


def _add_call(message: Message, block: dict[str, Any]) -> None:
    message.calls += (_call(block),)


def _add_result(message: Message, block: dict[str, Any]) -> None:
    message.results += (_tool_result(block, first(block, "response", "result", "content", "output")),)


def _add_other(message: Message, block: dict[str, Any]) -> None:
    """Stand a short mark in for a picture, a sound or a file, whose bytes no reader of text can use."""
    kind = label(block.get("type")) or next(iter(block), "")
    if not any(word in kind.lower() for word in _MEDIA):
        message.say(block)
        return
    place = first(block, "url", "uri", "filename") or dig(block, kind, "url") or dig(block, "source", "url")
    place = place or block.get(kind)
    is_address = type(place) is str and len(place) < 500 and not place.startswith("data:")
    message.say(f"[{kind}: {place}]" if is_address else f"[{kind}]")


_MEDIA = ("image", "audio", "video", "file", "document", "blob", "uri", "inline")
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call", "toolUse")
_RESULTS = ("tool_result", "tool_call_response", "tool-result", "toolResult")
_BLOCKS: dict[str, Callable[[Message, dict[str, Any]], None]] = {
    **dict.fromkeys(("text", "input_text", "output_text", "refusal"), _add_text),
    **dict.fromkeys(("thinking", "redacted_thinking", "reasoning", "reasoningContent"), _add_reasoning),
    "compaction": _add_reasoning,
    **dict.fromkeys((*_CALLS, "function_call", "functionCall", "server_tool_call"), _add_call),
    **dict.fromkeys(
        (*_RESULTS, "function_response", "functionResponse", "server_tool_call_response"), _add_result
    ),
    **dict.fromkeys(("cachePoint", "fallback", "mcp_tool_listing"), lambda message, block: None),
}
