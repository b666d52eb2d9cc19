"""Reads a span's attributes and events: the GenAI conventions old and new, and each library's own."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from pipelines.ingest.reading.marks import Mark
from pipelines.ingest.reading.spans import FAILED, KINDS, Span
from pipelines.ingest.reading.usage import langfuse_tokens, tokens_in
from pipelines.ingest.reading.values import (
    amount,
    count,
    decoded,
    first,
    from_cell,
    label,
    mapping,
    parsed,
    total,
    unquoted,
)

Attributes = dict[str, Any]

_SPELLINGS = {
    "kind": "openinference.span.kind traceloop.span.kind langfuse.observation.type langsmith.span.kind",
    "operation": "gen_ai.operation.name llm.request.type ai.operationId",
    "request": "gen_ai.input.messages gen_ai.prompt gcp.vertex.agent.llm_request ai.prompt.messages",
    "reply": "gen_ai.output.messages gen_ai.completion gcp.vertex.agent.llm_response",
    "transcript": "pydantic_ai.all_messages",
    "system": "gen_ai.system_instructions",
    "input": """input.value gen_ai.task.input gen_ai.retrieval.query.text ai.prompt
        langfuse.observation.input langfuse.trace.input llm.prompts reranker.query""",
    "output": """output.value gen_ai.task.output gen_ai.output final_result
        gen_ai.retrieval.documents langfuse.observation.output langfuse.trace.output
        ai.response.text ai.response.object""",
    "calls": "ai.response.toolCalls",
    "tool": "gen_ai.tool.name tool.name ai.toolCall.name",
    "call_id": "gen_ai.tool.call.id tool.id tool_call.id tool_call_id ai.toolCall.id",
    "args": """gen_ai.tool.call.arguments gen_ai.tool.args gcp.vertex.agent.tool_call_args ai.toolCall.args
        tool_arguments""",
    "result": "gen_ai.tool.call.result gcp.vertex.agent.tool_response ai.toolCall.result tool_response",
    "tool_status": "gen_ai.tool.status",
    "error_type": "error.type",
    "entity": "traceloop.entity.name",
    "agent": "gen_ai.agent.name agent.name agent_name",
    "app": "traceloop.workflow.name gen_ai.workflow.name langfuse.trace.name ai.telemetry.functionId",
    "version": "gen_ai.agent.version langfuse.version",
    "release": "langfuse.release",
    "session": "gen_ai.conversation.id session.id langfuse.session.id",
    "model": "gen_ai.response.model llm.model_name ai.response.model langfuse.observation.model.name",
    "asked_model": "gen_ai.request.model ai.model.id",
    "input_tokens": """gen_ai.usage.input_tokens gen_ai.usage.prompt_tokens llm.token_count.prompt
        ai.usage.promptTokens ai.usage.inputTokens""",
    "output_tokens": """gen_ai.usage.output_tokens gen_ai.usage.completion_tokens llm.token_count.completion
        ai.usage.completionTokens ai.usage.outputTokens""",
    "split_usage": "langfuse.observation.usage_details",
    "costs": "langfuse.observation.cost_details",
    "cost": "llm.cost.total gen_ai.usage.cost gen_ai.usage.total_cost gen_ai.cost.total_cost operation.cost",
    "input_cost": "gen_ai.usage.input_cost llm.cost.prompt cost_prompt",
    "output_cost": "gen_ai.usage.output_cost llm.cost.completion cost_completion",
    "first_chunk": "gen_ai.response.time_to_first_chunk",
    "metadata": "metadata",
}
_SLOTS = {key: slot for slot, keys in _SPELLINGS.items() for key in keys.split()}
_JSON_SLOTS = {
    "traceloop.entity.input": "input",
    "traceloop.entity.output": "output",
    "mlflow.spanType": "kind",
    "mlflow.spanInputs": "input",
    "mlflow.spanOutputs": "output",
    "mlflow.chat.tokenUsage": "usage",
    "mlflow.llm.model": "asked_model",
    "mlflow.llm.cost": "costs",
}
_LISTS = {
    "llm.input_messages": "request",
    "gen_ai.prompt": "request",
    "llm.output_messages": "reply",
    "gen_ai.completion": "reply",
    "retrieval.documents": "documents",
    "reranker.output_documents": "documents",
}
_LISTED = re.compile(
    rf"({'|'.join(map(re.escape, _LISTS))})\.(\d{{1,9}})\.(?:message\.|document\.)?"
    r"(?:(tool_calls|contents)\.(\d{1,9})\.(?:tool_call\.|message_content\.)?(?:function\.)?)?(.+)"
)
_USERS_PREFIX = re.compile(
    r"(metadata|traceloop\.association\.properties|langfuse\.trace\.metadata|ai\.telemetry\.metadata)\."
    r"|langfuse\.(trace\.(?=tags$)|experiment\.item\.(?=expected_output$)|(?=environment$))"
)
_PLUMBING = re.compile(
    r"(gen_ai|llm|ai|input|output|tool|embedding|retrieval|reranker|graph|openinference|traceloop|langfuse"
    r"|langsmith|mlflow|logfire|pydantic_ai|openai|gcp|aws|http|url|net|network|server|client|user_agent|rpc|db"
    r"|messaging|code|thread|otel|span|exception|operation|resource|service|telemetry|event_loop|peer)\."
    r"|(model_request_parameters|model_name|all_messages_events|events)$"
)
_EVENT_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_MERGED_TOOLS = "(merged tools)"  # Google's ADK adds a span that repeats a turn's parallel calls.


class _Place(NamedTuple):
    """Where a value goes, when that takes more than a slot's name."""

    slot: str
    leaf: str = ""
    position: int = -1
    inner: str = ""
    inner_position: int = -1


@lru_cache(maxsize=16_384)
def _place(key: str) -> _Place | None:
    if key in _JSON_SLOTS:
        return _Place(_JSON_SLOTS[key])
    if listed := _LISTED.fullmatch(key):
        name, position, inner, inner_position, leaf = listed.groups()
        return _Place(_LISTS[name], leaf, int(position), inner or "", int(inner_position or -1))
    if prefix := _USERS_PREFIX.match(key):
        return _Place("metadata", key[prefix.end() :])
    return None if _PLUMBING.match(key) else _Place("metadata", key)


def flattened(attributes: Attributes, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Undo the nesting that exports give to dotted names, down to the values that are read whole."""
    for name, value in attributes.items():
        key = prefix + name
        if type(value) is str and (key in _LISTS or key == "metadata"):
            value = from_cell(value)
        is_whole = key in _JSON_SLOTS or (key in _SLOTS and (key not in _LISTS or type(value) is not dict))
        if is_whole or type(value) not in (dict, list):
            yield key, value
        elif type(value) is dict:
            yield from flattened(value, f"{key}.")
        elif value and type(value[0]) is dict and key.startswith(tuple(_LISTS)):
            yield from flattened({str(position): item for position, item in enumerate(value)}, f"{key}.")
        else:
            yield key, value


def add_attributes(span: Span, attributes: Attributes, events: list[tuple[Any, Attributes]]) -> None:
    """Fill in a span that has its ids, name and times. `events` holds each event's name and attributes."""
    found = _gathered(attributes, span)
    if events:
        _add_events(span, found, events)
    if not found:
        return
    get = found.get
    named = get("kind") or get("operation")
    kind = KINDS.get(str(named).lower()) or KINDS.get(str(get("operation"))) if named else None
    tool = label(get("tool"))
    span.model = label(get("model") or get("asked_model"))
    if kind is None and not named:
        kind = "tool" if tool else "llm" if span.model and "input" not in found else None
    if kind == "tool":
        _add_tool(span, found, tool)
    elif kind == "llm":
        span.input = get("request") or get("input")
        span.output = get("reply") or get("output")
        if "calls" in found:
            span.output = {"role": "assistant", "content": span.output, "tool_calls": found["calls"]}
    elif kind != "embedding":
        span.input = first(found, "input", "request", "transcript")
        span.output = first(found, "documents", "output", "reply", "transcript")
    has_content = span.input is not None or span.output is not None
    span.kind = span.kind or kind or ("other" if named or has_content else None)
    span.agent = label(get("agent") or (kind == "agent" and (get("entity") or span.name)))
    span.app = label(get("app")) or span.app
    span.version = label(get("version") or get("release")) or span.version
    span.session = label(get("session"))
    span.system = get("system")
    span.error = span.error or label(get("error_type"))
    if "metadata" in found:
        span.metadata = mapping(found["metadata"]) | (span.metadata or {})
    _add_usage(span, found)


def _gathered(attributes: Attributes, span: Span) -> Attributes:
    found: Attributes = {}
    lists: dict[str, dict[int, Attributes]] = {}
    for key, value in attributes.items():
        if value is None or value == "":
            continue
        if slot := _SLOTS.get(key):
            found[slot] = value
        elif place := _place(key):
            slot, leaf, position, inner, inner_position = place
            if position >= 0:
                item = lists.setdefault(slot, {}).setdefault(position, {})
                if inner:
                    item = item.setdefault(f".{inner}", {}).setdefault(inner_position, {})
                item[leaf.lstrip(".")] = value
            elif leaf:
                if span.metadata is None:
                    span.metadata = {}
                span.metadata[leaf] = unquoted(parsed(value)) if key.startswith("langfuse.") else value
            else:
                found[slot] = decoded(value)
    for side in ("input", "output"):
        if side in found and attributes.get(f"{side}.mime_type") == "application/json":
            found[side] = unquoted(found[side])
    for slot, items in lists.items():
        found[slot] = _in_order(items) if slot == "documents" else list(map(_message, _in_order(items)))
    return found


def _in_order(items: dict[int, Attributes]) -> list[Attributes]:
    return [items[position] for position in sorted(items)]


def _message(item: Attributes) -> Attributes:
    """Bring a flattened message to OpenAI's shape."""
    content = _blocks(item.get("content") or item.get("user"))
    if ".contents" in item:
        content = content or _in_order(item.pop(".contents"))
    if ".tool_calls" in item:
        item["tool_calls"] = _in_order(item.pop(".tool_calls"))
    elif name := item.get("function_call_name") or item.get("function_call.name"):
        args = first(item, "function_call_arguments_json", "function_call.arguments")
        item["tool_calls"] = [{"name": name, "arguments": args}]
    item["content"] = content
    item.setdefault("role", "")
    return item


def _blocks(content: Any) -> Any:
    """Decode content that is a list of blocks in JSON, and leave a model's own JSON as its text."""
    starts = ('[{"type"', '[{"text"', '[{"toolUse"', '[{"toolResult"', '[{"reasoningContent"', '[{"tool_use')
    return parsed(content) if type(content) is str and content.startswith(starts) else content


def event_message(name: Any, body: Attributes) -> tuple[bool, Attributes] | None:
    """Read an event of the older GenAI conventions: whether it is the reply, and its message."""
    body = mapping(body.get("gen_ai.event.content")) or body
    if name == "gen_ai.choice":
        message = body.get("message") or body.get("content")
        whole = mapping(message)
        is_whole = type(message) is dict or "role" in whole
        return True, {"role": "assistant", **body, **(whole if is_whole else {"content": _blocks(message)})}
    role = _EVENT_ROLES.get(name) if type(name) is str else None
    return (role and (False, {**body, "role": role, "content": _blocks(body.get("content"))})) or None


def evaluation(attributes: Attributes, at: int | None) -> list[Mark]:
    """Read a `gen_ai.evaluation.result` event. The conventions give its number no scale."""
    name = label(attributes.get("gen_ai.evaluation.name"))
    value = first(attributes, "gen_ai.evaluation.score.label", "gen_ai.evaluation.score.value")
    comment = label(attributes.get("gen_ai.evaluation.explanation"))
    return [Mark(name, value, "machine", comment=comment, at=at)] if name else []


def _add_events(span: Span, found: Attributes, events: list[tuple[Any, Attributes]]) -> None:
    sides: tuple[list[Attributes], list[Attributes]] = [], []
    for name, attributes in events:
        if said := event_message(name, attributes):
            sides[said[0]].append(said[1])
        elif name == "exception":
            if span.error == FAILED:
                span.error = label(first(attributes, "exception.message", "exception.type")) or FAILED
        elif name == "gen_ai.evaluation.result":
            span.marks = [*(span.marks or ()), *evaluation(attributes, span.end)]
        elif str(name).startswith("gen_ai."):
            for key in _SLOTS.keys() & attributes.keys():
                found.setdefault(_SLOTS[key], attributes[key])
    for slot, messages in zip(("request", "reply"), sides, strict=True):
        if messages:
            found.setdefault(slot, messages)


def _add_tool(span: Span, found: Attributes, tool: str | None) -> None:
    span.name = tool or label(found.get("entity")) or (span.name or "").removeprefix("execute_tool ") or None
    if span.name == _MERGED_TOOLS:
        span.kind = "other"
        return
    span.call_id = label(found.get("call_id"))
    span.input = first(found, "args", "input")
    span.output = _blocks(unquoted(found["result"])) if "result" in found else found.get("output")
    if span.input is None:
        span.input = _event_content(found.get("request"))
    if span.output is None:
        span.output = _event_content(found.get("reply"))
    if found.get("tool_status") == "error":
        span.error = span.error or FAILED


def _event_content(messages: Any) -> Any:
    """On a tool's span, Strands writes the arguments and the result as one message each."""
    messages = parsed(messages)
    if type(messages) is not list or not messages:
        return None
    message = mapping(messages[-1])
    for part in message["parts"][:1] if type(message.get("parts")) is list else ():
        return first(mapping(part), "arguments", "response", "result", "content")
    return message.get("content")


def _add_usage(span: Span, found: Attributes) -> None:
    get = found.get
    if "usage" in found:
        span.input_tokens, span.output_tokens = tokens_in(found["usage"])
    elif "split_usage" in found:
        span.input_tokens, span.output_tokens = langfuse_tokens(found["split_usage"])
    elif "input_tokens" in found or "output_tokens" in found:
        span.input_tokens, span.output_tokens = count(get("input_tokens")), count(get("output_tokens"))
    if "cost" in found or "costs" in found:
        costs = mapping(get("costs"))
        whole = get("cost", first(costs, "total_cost", "total"))
        span.cost_usd = total(map(amount, costs.values())) if whole is None else amount(whole)
    elif "input_cost" in found or "output_cost" in found:
        span.cost_usd = total((amount(get("input_cost")), amount(get("output_cost"))))
    if "first_chunk" in found and span.start and (seconds := amount(found["first_chunk"])) is not None:
        span.first_token = span.start + round(seconds * 1e6)
