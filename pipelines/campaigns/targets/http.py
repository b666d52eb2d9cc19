"""An endpoint that is sent each turn as JSON, and answers with text, JSON or a stream of events."""

import asyncio
import os
import re
import time
from collections.abc import AsyncIterator
from io import IncrementalNewlineDecoder
from string import Template
from typing import Any

import httpx
import msgspec
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from pipelines.campaigns.config import Target
from pipelines.campaigns.targets import Ask, Conversation, Reply, reply_from
from pipelines.campaigns.toolbox import TargetFailedError
from pipelines.grading.graders.reading.values import brief, parsed
from pipelines.models.masking import mask_values
from pipelines.run import as_text
from warehouse.errors import VerdictlakeError

MAX_REPLY_BYTES = 20_000_000


class _BusyError(TargetFailedError):
    """The only failure that is tried again: after any other, the agent may have acted already."""


def client_for(target: Target) -> httpx.AsyncClient:
    try:
        headers = {name: Template(value).substitute(os.environ) for name, value in target.headers.items()}
    except (KeyError, ValueError) as error:
        raise VerdictlakeError(
            f'A header of the target "{target.name}" needs an environment variable that is not set: {error}.'
        ) from error
    return httpx.AsyncClient(headers=headers, timeout=None, limits=httpx.Limits(max_connections=None))


def asking_endpoint(target: Target, client: httpx.AsyncClient) -> Ask:
    @retry(
        retry=retry_if_exception_type(_BusyError),
        wait=wait_random_exponential(min=1),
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
        start = time.perf_counter()
        try:
            async with (
                asyncio.timeout(target.timeout),
                client.stream("POST", target.http or "", json=body) as response,
            ):
                reply = await _read(target, response, start)
        except httpx.HTTPError as error:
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


async def _read(target: Target, response: httpx.Response, start: float) -> Reply:
    kind = response.headers.get("content-type", "")
    if response.is_success and "text/event-stream" in kind:
        return await _read_events(response, start)
    text = ""
    async for part in response.aiter_text():
        _check_size(response)
        text += part
    if not response.is_success:
        failure = _BusyError if response.status_code == httpx.codes.TOO_MANY_REQUESTS else TargetFailedError
        raise failure(
            f"The endpoint answered {response.status_code}: {brief(_without_headers(text, target), 500)}"
        )
    try:
        return _reply(msgspec.json.decode(text) if "json" in kind else parsed(text))
    except msgspec.DecodeError as error:
        raise TargetFailedError(f"The reply is not valid JSON: {error}") from error


async def _read_events(response: httpx.Response, start: float) -> Reply:
    """Join the events' text. Any other field of a run may come in any event."""
    texts, fields = list[str](), dict[str, Any]()
    async for data in _events(response):
        value = parsed(data)
        if isinstance(value, dict) and value.keys() <= set(Reply.__struct_fields__):
            value = {"output": None} | value
        event = _reply(value if isinstance(value, dict) else data)
        if text := as_text(event.output):
            texts.append(text)
            fields.setdefault("ttft_ms", (time.perf_counter() - start) * 1000)
        fields |= {key: value for key, value in msgspec.structs.asdict(event).items() if value}
    fields["output"] = "".join(texts)
    return Reply(**fields)


async def _events(response: httpx.Response) -> AsyncIterator[str]:
    """Give each event's data. `aiter_lines` would also break a line at characters such as U+2028."""
    newlines, unfinished = IncrementalNewlineDecoder(None, translate=True), ""
    async for part in response.aiter_text():
        _check_size(response)
        *events, unfinished = (unfinished + newlines.decode(part)).split("\n\n")
        for data in filter(None, map(_data_of, events)):
            yield data
    if data := _data_of(unfinished):
        yield data


def _data_of(event: str) -> str:
    data = "\n".join(re.findall(r"^data: ?(.*)", event, re.MULTILINE))
    return "" if data == "[DONE]" else data


def _reply(value: Any) -> Reply:
    """Also read an OpenAI chat completion, or a chunk of one."""
    if isinstance(value, dict) and isinstance(value.get("choices"), list):
        try:
            choice: dict[str, Any] = next(iter(value["choices"]), {})
            message, usage = choice.get("message") or choice.get("delta") or {}, value.get("usage") or {}
            value = {
                "output": message.get("content"),
                "tool_calls": message.get("tool_calls"),
                "input_tokens": usage.get("prompt_tokens"),
                "output_tokens": usage.get("completion_tokens"),
            }
        except AttributeError:  # The answer itself has a key of that name.
            return Reply(output=value)
    return reply_from(value)


def _check_size(response: httpx.Response) -> None:
    if response.num_bytes_downloaded > MAX_REPLY_BYTES:
        raise TargetFailedError(f"The reply is over {MAX_REPLY_BYTES // 10**6} MB.")
