"""The one module that talks to providers, through litellm. It makes each call once, with no retry."""

import asyncio
import logging
import math
import os
import re
import time
import warnings
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any
from uuid import uuid4

import msgspec

from pipelines.models.masking import mask_own_keys
from pipelines.models.messages import Answer, Fault, Message, Request, ToolCall
from pipelines.models.settings import Model
from pipelines.models.terms import BATCH_DISCOUNT, Rates, Terms

BATCH_PROVIDERS = ("openai", "azure")
_OPEN_BATCH = ("validating", "in_progress", "finalizing", "cancelling")
_BAD_KEY = re.compile(r"api[ _-]?key|credentials", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance", re.IGNORECASE)
_TOO_LONG = re.compile(r"context (size|length|window)|prompt is too long", re.IGNORECASE)
_ERROR_CLASSES = re.compile(r"^((litellm\.)?\w+(Error|Exception|Timeout)(:| -) )+")
_priced_by_rates_up_to: dict[tuple[object, ...], int] = {}
"""For each kind of call, the longest prompt that litellm priced by the plain rates. Longer may be dearer."""


@cache
def _litellm() -> Any:
    # Without these, the import fetches prices from the internet and reads a .env file.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)  # It logs errors with any key that they echo.
    warnings.filterwarnings("ignore", ".*`ReadOnly` qualifier")  # About litellm's own types for Gemini.
    return litellm


@cache
def _call_record() -> Any:
    """Give litellm's record of one call, less the bookkeeping that takes much of a call's CPU."""

    class CallRecord(_litellm().Logging):  # type: ignore[misc]
        def __init__(self, model: Model, terms: Terms, request: Request) -> None:
            now = datetime.now()  # noqa: DTZ005  litellm's own times have no zone.
            super().__init__(
                model.model, request.messages, request.is_streamed, "acompletion", now, uuid4().hex, ""
            )
            self.listed_rates = None if model.price else terms.rates
            self.account = (model.model, model.api_base)

        def response_cost_calculator(self, result: Any, *arguments: Any, **options: Any) -> Any:
            """Pricing takes litellm as long as the call itself. Skip it where the two rates are enough."""
            usage = getattr(result, "usage", None)
            if self.listed_rates is None or not usage:
                return None
            kind = (*self.account, *_what_sets_the_price(result))
            if usage.prompt_tokens <= _priced_by_rates_up_to.get(kind, 0):
                return None
            cost = super().response_cost_calculator(result, *arguments, **options)
            by_rates = self.listed_rates.of(usage.prompt_tokens, usage.completion_tokens)
            if math.isclose(cost or 0, by_rates):
                _priced_by_rates_up_to[kind] = usage.prompt_tokens
            return cost

        async def async_success_handler(self, *_: Any, **__: Any) -> None:
            """It only prepares what callbacks would be told."""

    return CallRecord


def _what_sets_the_price(response: Any) -> list[object]:
    """Some providers are cheaper off-peak, and cached or reasoning tokens may have their own rates."""
    details = (response.usage.prompt_tokens_details, response.usage.completion_tokens_details)
    tokens = [name for each in details if each for name, count in each if count]
    return [
        datetime.now(UTC).strftime("%F %R"),
        response.model,
        getattr(response, "service_tier", None),
        *tokens,
    ]


def terms_of(model: Model) -> Terms:
    litellm = _litellm()
    try:
        name, provider, *_ = litellm.get_llm_provider(model.model, api_base=model.api_base)
    except litellm.BadRequestError:
        return Terms(None)
    # Only a model's own entry counts: litellm prices a name that merely resembles a known one at zero.
    entries = (litellm.model_cost.get(key) for key in (f"{provider}/{name}", name))
    entry: dict[str, Any] = next((e for e in entries if e and provider in e.get("litellm_provider", "")), {})
    rates = dearest = None
    if model.price:
        rates = dearest = Rates(model.price.input / 1e6, model.price.output / 1e6)
    elif {"input_cost_per_token", "output_cost_per_token"} <= entry.keys():
        rates = Rates(entry["input_cost_per_token"], entry["output_cost_per_token"])
        tiers = r"(_above_\d+k_tokens)?" + (r"(_[a-z]+)?" if "service_tier" in model.params else "")
        kinds = "input_cost_per_token|cache_creation_input_token_cost", "output_cost_per(_reasoning)?_token"
        dearest = Rates(
            *(
                max(usd for key, usd in entry.items() if re.fullmatch(f"({kind}){tiers}", key))
                for kind in kinds
            )
        )
    may_think = entry.get("supports_reasoning", not entry)
    return Terms(
        provider, rates, dearest, entry.get("max_input_tokens"), entry.get("max_output_tokens"), may_think
    )


async def look_up(model: Model) -> Terms:
    """`terms_of`, as a lane runs it."""
    return terms_of(model)


async def send(model: Model, terms: Terms, request: Request) -> Answer | Fault:
    litellm, start, ttft_ms = _litellm(), time.perf_counter(), None
    try:
        async with asyncio.timeout(model.timeout):
            arguments = _body(model, terms, request) | _connection(model, terms)
            record = _call_record()(model, terms, request)
            response = await litellm.acompletion(
                model=model.model, num_retries=0, litellm_logging_obj=record, **arguments
            )
            if request.is_streamed:
                chunks = []
                async for chunk in response:
                    chunks.append(chunk)
                    if ttft_ms is None and any(c.delta.content or c.delta.tool_calls for c in chunk.choices):
                        ttft_ms = (time.perf_counter() - start) * 1000
                response = litellm.stream_chunk_builder(chunks, messages=request.messages)
    except Exception as error:
        return _fault(error, model)
    answer = _answer(response, model, terms)
    return msgspec.structs.replace(answer, duration_ms=(time.perf_counter() - start) * 1000, ttft_ms=ttft_ms)


def _body(model: Model, terms: Terms, request: Request) -> dict[str, Any]:
    # OpenAI's reasoning models refuse the older name, and many servers that imitate it know no other.
    is_openai = terms.provider == "azure" or (terms.provider == "openai" and not model.api_base)
    body: dict[str, Any] = {
        "messages": _cacheable(request.messages)
        if "claude" in model.model
        else list(map(dict, request.messages)),
        "max_completion_tokens" if is_openai else "max_tokens": terms.max_tokens(model, request.reply_tokens),
    }
    if request.schema:
        # litellm edits a schema in place to suit some providers.
        schema = {"name": "verdict", "strict": True, "schema": msgspec.to_builtins(request.schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if request.tools:
        body["tools"] = request.tools
    if request.is_streamed:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    return body | model.params


def _cacheable(messages: list[Message]) -> list[Message]:
    mark = {"type": "text", "cache_control": {"type": "ephemeral"}}
    return [
        message | ({"content": [mark | {"text": message["content"]}]} if message["role"] == "system" else {})
        for message in messages
    ]


def _connection(model: Model, terms: Terms) -> dict[str, Any]:
    settings: dict[str, Any] = {"api_base": model.api_base, "timeout": model.timeout, "max_retries": 0}
    if terms.provider == "openai" and model.api_base and not os.environ.get("OPENAI_API_KEY"):
        settings["api_key"] = "not-needed"  # A local server needs none, but the client insists.
    return settings


def _answer(response: Any, model: Model, terms: Terms) -> Answer:
    usage, cost = getattr(response, "usage", None), None
    tokens = (usage.prompt_tokens, usage.completion_tokens) if usage and usage.prompt_tokens else None
    if tokens and terms.rates:
        listed = None if model.price else response._hidden_params.get("response_cost")
        cost = listed or terms.rates.of(*tokens)
    counts: dict[str, Any] = dict(zip(("input_tokens", "output_tokens"), tokens or (), strict=False))
    if not response.choices:
        return Answer(cost_usd=cost, **counts)
    message = response.choices[0].message
    extras = getattr(message, "provider_specific_fields", None) or {}
    calls = message.tool_calls or ()
    return Answer(
        text=_whole_characters(message.content or ""),
        finish_reason=response.choices[0].finish_reason or "stop",
        refusal=_whole_characters(getattr(message, "refusal", None) or extras.get("refusal") or "") or None,
        reasoning=_whole_characters(getattr(message, "reasoning_content", None) or "") or None,
        tool_calls=tuple(ToolCall(call.id, call.function.name, call.function.arguments) for call in calls),
        cost_usd=cost,
        **counts,
    )


def _whole_characters(text: str) -> str:
    """A reply that was cut inside an emoji ends in half of one, which cannot be stored."""
    return text.encode(errors="replace").decode()


def _fault(error: Exception, model: Model) -> Fault:
    litellm, status = _litellm(), getattr(error, "status_code", 400)
    said = " ".join(_ERROR_CLASSES.sub("", mask_own_keys(str(error))).partition("Traceback")[0].split())[:500]
    if isinstance(error, TimeoutError | litellm.Timeout):
        return Fault("timeout", f"No answer came within {model.timeout:g} s.")
    if isinstance(error, litellm.ContextWindowExceededError) or status == 413:
        return Fault("too_long", said)
    if _NO_CREDIT.search(f"{said} {getattr(error, 'body', '')}") or status == 402:
        return Fault("setup", f"The provider's account has no credit left: {said}")
    if status == 429:
        return Fault("busy", said, _retry_after(error))
    if status == 401 or (status in (400, 403, 500) and _BAD_KEY.search(said)):
        return Fault("setup", f"The key is missing or was refused. Check {_key_names(model)}. {said}")
    if status == 404:
        return Fault("setup", f"The model was not found. Check `model` and `api_base`. {said}")
    if status < 500 and _TOO_LONG.search(said):
        return Fault("too_long", said)
    if status < 500 and (
        named := [name for name in model.params if re.search(rf"\b{re.escape(name)}\b", said)]
    ):
        return Fault(
            "setup", f"The model refuses the parameter `{named[0]}`. Take it out of `params`. {said}"
        )
    return Fault("down" if status >= 500 or status in (408, 409) else "refused", said, _retry_after(error))


def _key_names(model: Model) -> str:
    provider = terms_of(model).provider or ""
    usual = {"bedrock": "the AWS credentials", "vertex_ai": "the Google credentials"}
    return usual.get(provider, f"{provider.upper()}_API_KEY")


def _retry_after(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", None), "headers", {}
    )
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    return None


class Batch(msgspec.Struct, frozen=True):
    id: str
    is_open: bool = True
    results: dict[str, Answer] = {}
    problem: str | None = None


async def submit_batch(
    model: Model, terms: Terms, requests: dict[str, Request], submission: str
) -> Batch | Fault:
    litellm, account = _litellm(), _account(model, terms)
    name = litellm.get_llm_provider(model.model, api_base=model.api_base)[0]
    url = "/chat/completions" if terms.provider == "azure" else "/v1/chat/completions"
    lines = []
    for key, request in requests.items():
        # A batch's file is sent as it is written, with none of litellm's translation.
        body = _body(model, terms, request) | {"model": name}
        body["max_completion_tokens"] = body.pop("max_tokens", None) or body["max_completion_tokens"]
        body.pop("api_version", None)
        lines.append({"custom_id": key, "method": "POST", "url": url, "body": body})
    try:
        content = msgspec.json.Encoder().encode_lines(lines)
        file = await litellm.acreate_file(file=("batch.jsonl", content), purpose="batch", **account)
        batch = await litellm.acreate_batch(
            completion_window="24h",
            endpoint=url,
            input_file_id=file.id,
            metadata={"verdictlake": submission},
            **account,
        )
    except Exception as error:
        return _fault(error, model)
    return Batch(batch.id)


async def find_batch(model: Model, terms: Terms, submission: str) -> Batch | Fault | None:
    """Look for a batch whose job died before it could store the id."""
    after = None
    try:
        while True:
            page = await _litellm().alist_batches(after=after, limit=100, **_account(model, terms))
            for batch in page.data:
                if (batch.metadata or {}).get("verdictlake") == submission:
                    return Batch(batch.id)
            if not page.has_more:
                return None
            after = page.data[-1].id
    except Exception as error:
        return _fault(error, model)


async def collect_batch(model: Model, terms: Terms, batch_id: str) -> Batch | Fault:
    litellm, account, results = _litellm(), _account(model, terms), {}
    try:
        batch = await litellm.aretrieve_batch(batch_id=batch_id, **account)
        if batch.status in _OPEN_BATCH:
            return Batch(batch_id)
        for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
            file = await litellm.afile_content(file_id=file_id, **account)
            for line in msgspec.json.Decoder().decode_lines(file.content):
                if answer := _batched_answer(line.get("response") or {}, model, terms):
                    results[line["custom_id"]] = answer
    except Exception as error:
        return _fault(error, model)
    errors = [error.message for error in batch.errors.data or ()] if batch.errors else []
    return Batch(batch_id, False, results, mask_own_keys(errors[0]) if errors else f"It is {batch.status}.")


def _batched_answer(response: dict[str, Any], model: Model, terms: Terms) -> Answer | None:
    """Give nothing for a request that expired or met a passing fault: it is due again."""
    if response.get("status_code") == 400:
        return Answer(
            refusal=mask_own_keys(str(response["body"].get("error", {}).get("message"))), cost_usd=0
        )
    if response.get("status_code") != 200:
        return None
    answer = _answer(_litellm().ModelResponse(**response["body"]), model, terms)
    return msgspec.structs.replace(answer, cost_usd=answer.cost_usd and answer.cost_usd * BATCH_DISCOUNT)


def _account(model: Model, terms: Terms) -> dict[str, Any]:
    version = {name: value for name, value in model.params.items() if name == "api_version"}
    return _connection(model, terms) | version | {"custom_llm_provider": terms.provider}
