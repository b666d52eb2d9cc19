"""Finds the messages in a request to a model, and in its response."""

import re
from itertools import filterfalse
from typing import Any

from pipelines.ingest.reading.conversation import Conversation
from pipelines.ingest.reading.messages import is_message
from pipelines.ingest.reading.times import milliseconds_between, to_time
from pipelines.ingest.reading.usage import tokens_in
from pipelines.ingest.reading.values import dig, error_text, first, label, mapping, parsed, sequence
from pipelines.run import Run, Status

_IN_A_CHOICE = ("message", "delta", "content", "text")
_STATUSES: dict[str | None, Status] = {
    "failed": "failed",
    "cancelled": "cancelled",
    "in_progress": "running",
    "queued": "running",
}


def as_messages(value: Any) -> list[Any]:
    """Give a message or a list of messages as a list, and anything else as an empty one."""
    if type(value) is not list:
        return [value] if is_message(value) else []
    if len(value) == 1 and type(value[0]) is list and not is_message(value[0]):
        return as_messages(value[0])  # LangChain sends a batch of one.
    return value if value and (is_message(value[0]) or is_message(value[-1])) else []


def request_messages(request: Any) -> list[Any]:
    request = parsed(request)
    if type(request) is not dict or is_message(request):
        return list(filterfalse(_is_tool_definition, as_messages(request)))
    listed = parsed(first(request, "messages", "contents", "input", "prompt"))
    messages = as_messages(listed)
    if not messages and type(listed) is str and "model" in request:
        messages = [{"role": "user", "content": listed}]
    system = first(request, "system", "instructions") or dig(request.get("config"), "system_instruction")
    return [{"role": "system", "content": system}, *messages] if system and messages else messages


def _is_tool_definition(message: Any) -> bool:
    """Langfuse's LangChain handler logs each tool that is on offer as a tool's message."""
    content = message.get("content") if type(message) is dict else None
    is_schema = type(content) is dict and not content.keys().isdisjoint(("function", "input_schema"))
    return is_schema and message.get("role") == "tool" and len(message) == 2


def response_messages(response: Any) -> list[Any]:
    response = parsed(response)
    if type(response) is not dict or is_message(response):
        return as_messages(response)
    # Further choices are alternatives to the first, not later turns.
    for choice in sequence(first(response, "choices", "candidates", "generations"))[:1]:
        choice = mapping(choice[0] if type(choice) is list and choice else choice)
        if not choice.keys().isdisjoint(_IN_A_CHOICE):
            return [first(choice, *_IN_A_CHOICE) or ""]
    inner = first(response, "output", "message", "content", "messages")
    return response_messages(inner) if type(inner) is dict else as_messages(inner)


def response_id(value: Any) -> str:
    """Ollama draws its ids from only a thousand, so as run ids they would make runs replace each other."""
    found = label(value) or ""
    return "" if re.fullmatch(r"chatcmpl-\d{1,3}", found) else found


def read_exchange(request: Any, response: Any) -> Run:
    """Read one call of a model, or a transcript that ends in one, as a run."""
    conversation = Conversation()
    conversation.extend(request_messages(request))
    body = mapping(response)
    if response:
        conversation.forget_answer()
        conversation.extend(response_messages(response) or ([] if body else [response]), "assistant")
    error = error_text(body.get("error"))
    started_at = to_time(first(body, "created_at", "created"))
    input_tokens, output_tokens = tokens_in(body.get("usage"))
    run = conversation.to_run(
        run_id=response_id(body.get("id")),
        started_at=started_at,
        duration_ms=milliseconds_between(started_at, to_time(body.get("completed_at"))),
        error=error,
        model=label(body.get("model") or dig(request, "model")),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
    )
    run.status = "failed" if error else _STATUSES.get(label(body.get("status")), "completed")
    return run
