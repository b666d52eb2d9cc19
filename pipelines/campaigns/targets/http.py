"""An endpoint that is sent each turn as JSON, and answers with text, JSON or a stream of events."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from http.cookiejar import CookieJar, DefaultCookiePolicy
from string import Template
from typing import Any

import httpx2
import msgspec
from tenacity import (
    RetryCallState,
    retry,
    retry_if_exception_type,
    stop_after_attempt,
    wait_random_exponential,
)

from pipelines.campaigns.config import Target
from pipelines.campaigns.targets import Ask, Conversation, Reply, reply_from
from pipelines.campaigns.toolbox import TargetFailedError
from pipelines.grading.graders.reading.values import brief, parsed
from pipelines.models.masking import mask_values
from pipelines.retry_after import retry_after
from pipelines.run import as_text
from warehouse.errors import VerdictlakeError

MAX_REPLY_BYTES = 20_000_000
_LONGEST_WAIT_SECONDS = 60
_EVENTS = "text/event-stream"


class _BusyError(TargetFailedError):
    """The only failure that is tried again: after any other, the agent may have acted already."""

    asked_wait: float | None = None


def client_for(target: Target) -> httpx2.AsyncClient:
    try:
        headers = {name: Template(value).substitute(os.environ) for name, value in target.headers.items()}
    except (KeyError, ValueError) as error:
        raise VerdictlakeError(
            f'A header of the target "{target.name}" needs an environment variable that is not set: {error}.'
        ) from error
    # All tests share the client, so a session's cookie in its jar would make one conversation of them.
    no_jar = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    limits = httpx2.Limits(max_connections=None)
    return httpx2.AsyncClient(headers=headers, cookies=no_jar, timeout=None, limits=limits)


def _wait(state: RetryCallState) -> float:
    asked: float | None = getattr(state.outcome and state.outcome.exception(), "asked_wait", None)
    return min(asked or wait_random_exponential(min=1)(state), _LONGEST_WAIT_SECONDS)


def asking_endpoint(target: Target, client: httpx2.AsyncClient) -> Ask:
    @retry(
        retry=retry_if_exception_type(_BusyError),
        wait=_wait,
        stop=stop_after_attempt(5),
        reraise=True,
    )
    async def ask(conversation: Conversation) -> Reply:
        body = {
            "input": conversation.request,
            "messages": conversation.messages,
            "context": conversation.context,
            "session_id": conversation.subject.run_id,
        } | ({"tools": tools} if (tools := conversation.toolbox.schemas) else {})
        cookies = [client.headers.get("cookie"), *map("=".join, conversation.cookies.items())]
        headers = {"cookie": "; ".join(filter(None, cookies))} if conversation.cookies else {}
        start = time.perf_counter()
        try:
            async with (
                asyncio.timeout(target.timeout),
                client.stream("POST", target.http or "", json=body, headers=headers) as response,
            ):
                conversation.cookies |= {each.name: each.value or "" for each in response.cookies.jar}
                reply = await _read(target, response, start)
        except httpx2.HTTPError as error:
            cause = _without_headers(f"{type(error).__name__}: {error}", target)
            raise TargetFailedError(f"The endpoint gave no answer: {cause}") from error
        reply.error = reply.error and _without_headers(reply.error, target)
        reply.duration_ms = (time.perf_counter() - start) * 1000
        return reply

    return ask


def _without_headers(error: str, target: Target) -> str:
    """An endpoint that refuses a credential may repeat it, whatever its variable is named."""
    names = (name for header in target.headers.values() for name in Template(header).get_identifiers())
    return mask_values(error, (os.environ[name].strip() for name in names))


async def _read(target: Target, response: httpx2.Response, start: float) -> Reply:
    kind = response.headers.get("content-type", "")
    if response.is_success and _EVENTS in kind:
        return await _read_events(response, start)
    text = "".join([part async for part in _text_within_limit(response)])
    if not response.is_success:
        said = f"It moved to {response.headers['location']}" if response.has_redirect_location else text
        message = (
            f"The endpoint answered {response.status_code}: {brief(_without_headers(said, target), 500)}"
        )
        if response.status_code != httpx2.codes.TOO_MANY_REQUESTS:
            raise TargetFailedError(message)
        busy = _BusyError(message)
        busy.asked_wait = retry_after(response.headers)
        raise busy
    try:
        return reply_from(_as_run(msgspec.json.decode(text) if "json" in kind else parsed(text)))
    except msgspec.DecodeError as error:
        raise TargetFailedError(f"The reply is not valid JSON: {error}") from error


async def _text_within_limit(response: httpx2.Response) -> AsyncIterator[str]:
    size = 0
    async for part in response.aiter_text():
        if (size := size + len(part.encode())) > MAX_REPLY_BYTES:
            raise TargetFailedError(f"The reply is over {MAX_REPLY_BYTES // 10**6} MB.")
        yield part


async def _read_events(response: httpx2.Response, start: float) -> Reply:
    """Join the events' text, reasoning, steps and tool calls. Of any other field, the last value counts."""
    parts, calls, fields = list[Reply](), list[Any](), dict[str, Any]()
    async for event in _events(response):
        if event.event == "ping" or event.data == "[DONE]":
            continue
        value = parsed(event.data)
        value = _as_run(value) if isinstance(value, dict) else event.data
        if event.event == "error":
            value = {"error": event.data or "The stream ended with an error."}
        elif isinstance(value, dict) and value.keys() <= set(Reply.__struct_fields__):
            if isinstance(value.get("tool_calls"), list):
                calls += value.pop("tool_calls")
            value = {"output": None} | value
        parts.append(part := reply_from(value))
        if calls or as_text(part.output):
            fields.setdefault("ttft_ms", (time.perf_counter() - start) * 1000)
        fields |= {key: value for key, value in msgspec.structs.asdict(part).items() if value}
    fields["output"] = "".join(as_text(part.output) for part in parts)
    fields["reasoning"] = "".join(part.reasoning or "" for part in parts) or None
    fields["steps"] = [step for part in parts for step in part.steps]
    if calls:
        fields["tool_calls"] = reply_from({"tool_calls": _joined(calls)}).tool_calls
    return Reply(**fields)


def _events(response: httpx2.Response) -> httpx2.EventSource:
    async def content() -> AsyncIterator[bytes]:
        async for part in _text_within_limit(response):
            yield part.encode()
        yield b"\n\n"  # Or a last event with no blank line after it would be dropped.

    bounded = httpx2.Response(
        200, headers={"content-type": _EVENTS}, content=content(), request=response.request
    )
    return httpx2.EventSource(bounded, max_event_size=None)


def _joined(pieces: list[Any]) -> list[Any]:
    """OpenAI names a tool call in one chunk, and sends its arguments in later ones with the same `index`."""
    calls, by_index = [], dict[int, Any]()
    for piece in pieces:
        match piece:
            case {"index": int(index), "function": {"name": str(name)} as function} if name:
                by_index[index] = function
                calls.append(piece)
            case {"index": int(index), "function": dict(more)} if index in by_index:
                function = by_index[index]
                function["arguments"] = as_text(function.get("arguments")) + as_text(more.get("arguments"))
            case _:
                calls.append(piece)
    return calls


def _as_run(value: Any) -> Any:
    """Give an OpenAI chat completion, or a chunk of one, as a run's fields. Leave anything else as it is."""
    if not (isinstance(value, dict) and isinstance(value.get("choices"), list)):
        return value
    try:
        choice: dict[str, Any] = next(iter(value["choices"]), {})
        message, usage = choice.get("message") or choice.get("delta") or {}, value.get("usage") or {}
        return {
            "output": message.get("content") or message.get("refusal"),
            "reasoning": message.get("reasoning_content"),
            "tool_calls": message.get("tool_calls"),
            "error": "The reply was cut off at the token limit."
            if choice.get("finish_reason") == "length"
            else None,
            "input_tokens": usage.get("prompt_tokens"),
            "output_tokens": usage.get("completion_tokens"),
        }
    except AttributeError:  # The answer itself has a key of that name.
        return {"output": value}
