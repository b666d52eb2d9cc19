"""Finds the request, the answer or the reply in what a span was given and gave back."""

from typing import Any

from pipelines.ingest.reading.exchanges import request_messages, response_messages
from pipelines.ingest.reading.messages import Call, Message, is_message, plain, read_message
from pipelines.ingest.reading.values import first, label, mappings, parsed

_QUESTIONS = ("question", "query", "input", "user_input", "user_message", "user_query", "prompt", "task")
_ANSWERS = ("answer", "final_answer", "final_output", "final_response", "output", "response", "generation")
_WRAPPERS = frozenset({*_QUESTIONS, *_ANSWERS, "inputs", "outputs", "message", "result", "text", "content"})
_CALL_DETAILS = frozenset({"kwargs", "tags", "metadata", "config"})
_EMPTY: tuple[Any, ...] = (None, "", {}, [])


def unwrapped(value: Any) -> Any:
    """Take off the wrapping that decorators put around a function's arguments or its result."""
    value = parsed(value)
    while type(value) is dict:
        if value.keys() == {"args", "kwargs"} and type(args := value["args"]) is list:
            if args and (value["kwargs"] or len(args) > 1):
                break
            inner = args[0] if args else value["kwargs"]
        elif len(value) == 1 and not _WRAPPERS.isdisjoint(value):
            (inner,) = value.values()
        elif value.keys() - _CALL_DETAILS in ({"inputs"}, {"outputs"}):
            inner = first(value, "inputs", "outputs")
        else:
            break
        value = parsed(inner)
    return None if value in _EMPTY else value


def read_request(value: Any) -> tuple[Any, list[Message], dict[str, Any]]:
    """Give what was asked, the other messages that came with it, and the other fields beside it."""
    value = parsed(value)
    listed = request_messages(value) or request_messages(value := unwrapped(value))
    if listed:
        messages = [read_message(raw) for raw in listed]
        for position in range(len(messages) - 1, -1, -1):
            if messages[position].role == "user" and messages[position].text:
                return messages.pop(position).text, messages, {}
        if type(value) is not dict:
            return None, messages, {}
    if type(value) is dict:
        for key in _QUESTIONS:
            if type(value.get(key)) is str and value[key]:
                return value[key], [], {name: each for name, each in value.items() if name != key}
    return value, [], {}


def read_answer(value: Any) -> Any:
    value = unwrapped(value)
    if type(value) is dict:
        for key in _ANSWERS:
            if type(value.get(key)) is str and value[key]:
                return value[key]
    elif type(value) is not list:
        return value
    listed = response_messages(value)
    for raw in reversed(listed):
        message = read_message(raw, "assistant")
        if message.text.strip():
            return message.text if message.role == "assistant" else None
    return None if listed else plain(value)


def read_reply(output: Any) -> Message:
    """Give all that one call of a model said and asked for, as one message."""
    if type(output) is str and output.startswith('[{"tool.name"'):  # any-agent's own spelling
        calls = [Call(None, label(c.get("tool.name")), parsed(c.get("tool.args"))) for c in mappings(output)]
        return Message("assistant", calls=tuple(calls))
    listed = response_messages(output)
    if len(listed) == 1:
        return read_message(listed[0], "assistant")
    if not listed:
        return read_message({"content": output if type(output) is str else unwrapped(output)}, "assistant")
    reply = Message("assistant")
    for raw in listed:
        message = read_message(raw, "assistant")
        reply.say(message.text)
        reply.reasoning += message.reasoning
        reply.calls += message.calls
        reply.results += message.results
    return reply


def newest_messages(request: Any) -> list[Message]:
    """Give what a request adds after the model's last reply. The rest repeats earlier calls."""
    newest = []
    for raw in reversed(request_messages(request)):
        message = read_message(raw)
        if message.role == "assistant":
            break
        newest.append(message)
    return newest[::-1]


def read_tool_output(output: Any) -> tuple[Any, bool]:
    """Give a tool's own result, out of the message that LangChain wraps it in, and whether it failed."""
    if type(output) is str and '"tool_call_id"' in output:
        output = parsed(output)
    if type(output) is dict and output.keys() - _CALL_DETAILS in ({"output"}, {"outputs"}):
        output = first(output, "output", "outputs")
    if is_message(output) and (results := read_message(output).results):
        return results[0].output, results[0].error is not None
    return plain(output), type(output) is dict and output.get("isError") is True
