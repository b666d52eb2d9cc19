"""The one module that talks to providers, through litellm. It makes each call once, with no retry."""

import asyncio
import gc
import logging
import math
import os
import re
import time
import warnings
from contextlib import suppress
from datetime import datetime
from functools import cache, lru_cache, partial
from typing import Any
from uuid import uuid4

import msgspec

from pipelines.models.faults import fault_of
from pipelines.models.masking import mask_own_keys
from pipelines.models.messages import Answer, Fault, Message, Request, ToolCall
from pipelines.models.settings import Model
from pipelines.models.terms import BATCH_DISCOUNT, Rates, Terms

BATCH_PROVIDERS = ("openai", "azure")
_OPEN_BATCH = ("validating", "in_progress", "finalizing", "cancelling")
_ROUTE = re.compile(r"^(converse|invoke|responses)/")
_THOUGHTS = ("thinking_blocks", "reasoning_items", "reasoning_details")  # Claude's, OpenAI's, OpenRouter's.
_CONNECTION_PARAMS = {"api_version", "extra_headers", "organization"}
_LITELLMS_PARAMS = {"allowed_openai_params", "base_model", "drop_params"}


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
            self.own_model, self.terms = model, terms

        def response_cost_calculator(self, result: Any, *arguments: Any, **options: Any) -> Any:
            """Pricing takes litellm as long as the call itself. Skip it where the two rates are enough."""
            model, rates = self.own_model, self.terms.rates
            if model.price or not (rates or self.terms.is_priced_by_reply):
                return None
            price = partial(super().response_cost_calculator, result, *arguments, **options)
            # It is also asked about streams, and about replies from OpenAI's Responses API.
            usage = getattr(result, "usage", None) if isinstance(result, _litellm().ModelResponse) else None
            if not (usage and rates) or self.terms.provider == "openrouter":
                return price()
            longest = _priced_by_rates_up_to(minute=int(time.time() // 60))
            kind = (model.model, model.api_base, *_what_sets_the_price(result))
            if usage.prompt_tokens <= longest.get(kind, 0):
                return None
            if math.isclose((cost := price()) or 0, rates.of(usage.prompt_tokens, usage.completion_tokens)):
                longest[kind] = usage.prompt_tokens
            return cost

        async def async_success_handler(self, *_: Any, **__: Any) -> None:
            """It only prepares what callbacks would be told."""

    return CallRecord


@lru_cache(maxsize=1)
def _priced_by_rates_up_to(minute: int) -> dict[tuple[object, ...], int]:
    """For each kind of call, the longest prompt that litellm priced by the plain rates. Longer may be dearer.

    It lasts a minute, because some providers are cheaper off-peak.
    """
    return {}


def _what_sets_the_price(response: Any) -> list[object]:
    """Cached or reasoning tokens may have their own rates."""
    details = (response.usage.prompt_tokens_details, response.usage.completion_tokens_details)
    tokens = [name for each in details if each for name, count in each if count]
    return [response.model, getattr(response, "service_tier", None), *tokens]


def _listed(name: str, provider: str) -> dict[str, Any]:
    """Only a model's own entry counts: litellm prices a name that merely resembles a known one at zero."""
    name = _ROUTE.sub("", name.removeprefix(f"{provider}/"))
    if name.startswith("ft:"):  # OpenAI's fine-tuned models are listed by the model that they were made from.
        name = ":".join(name.split(":")[:2])
    entries = (_litellm().model_cost.get(key) for key in (f"{provider}/{name}", name))
    return next((each for each in entries if each and provider in each.get("litellm_provider", "")), {})


def _name_of(model: Model) -> tuple[str, str]:
    """Give the name that its provider knows it by, and that provider."""
    name, provider, *_ = _litellm().get_llm_provider(model.model, api_base=model.api_base)
    return name, provider


def terms_of(model: Model) -> Terms:
    try:
        name, provider = _name_of(model)
    except _litellm().BadRequestError:
        return Terms(None)
    entry = _listed(str(model.params.get("base_model") or name), provider)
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
    return Terms(
        provider,
        rates,
        dearest,
        window=entry.get("max_input_tokens"),
        most_output=entry.get("max_output_tokens"),
        may_think=entry.get("supports_reasoning", not entry),
        caches_at_breakpoints=bool(entry.get("supports_prompt_cache_breakpoint")),
    )


async def load() -> None:
    """Load litellm in a process of our own. What it makes lives for good, so no collection need visit it."""
    gc.disable()
    try:
        _litellm()
    finally:
        gc.freeze()
        gc.enable()


async def look_up(model: Model) -> Terms:
    """`terms_of`, as a lane runs it."""
    return terms_of(model)


async def warm_up(model: Model, is_streamed: bool) -> None:
    """litellm loads for about a second during its first call, which a target's times must not include."""
    with suppress(Exception):  # Nothing is sent, and a real call will say what is wrong.
        messages = [{"role": "user", "content": "."}]
        response = await _litellm().acompletion(
            model.model, messages, api_base=model.api_base, stream=is_streamed, mock_response="."
        )
        if is_streamed:
            async for _ in response:
                pass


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
                is_counted = any(getattr(chunk, "usage", None) for chunk in response.chunks)
                response = litellm.stream_chunk_builder(chunks, messages=request.messages)
                if not is_counted:  # litellm has put in its own guess.
                    response.usage = None
    except Exception as error:
        return fault_of(error, model, terms)
    cost = None if model.price else response._hidden_params.get("response_cost")
    answer = _answer(response, terms.rates, cost if terms.rates or terms.is_priced_by_reply else None)
    return msgspec.structs.replace(answer, duration_ms=(time.perf_counter() - start) * 1000, ttft_ms=ttft_ms)


def _body(model: Model, terms: Terms, request: Request) -> dict[str, Any]:
    # OpenAI's reasoning models refuse the older name, and many servers that imitate it know no other.
    is_openai = terms.provider == "azure" or (terms.provider == "openai" and not model.api_base)
    body: dict[str, Any] = {
        "messages": list(map(dict, request.messages)),
        "max_completion_tokens" if is_openai else "max_tokens": terms.max_tokens(model, request.reply_tokens),
    }
    if "claude" in model.model:
        _mark_stable_text(body["messages"], cache_control={"type": "ephemeral"})
    elif is_openai and terms.provider == "openai" and terms.caches_at_breakpoints:
        _mark_stable_text(body["messages"], prompt_cache_breakpoint={"mode": "explicit"})
        if request.schema:  # Or each run would be cached too, at a surcharge, and never read.
            body["prompt_cache_options"] = {"mode": "explicit"}
    if request.schema:
        # litellm edits a schema in place to suit some providers.
        schema = {"name": "verdict", "strict": True, "schema": msgspec.to_builtins(request.schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if request.tools:
        body["tools"] = request.tools
    if request.is_streamed:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    return body | model.params


def _mark_stable_text(messages: list[Message], **mark: Any) -> None:
    for message in messages:
        if message["role"] == "system":
            message["content"] = [{"type": "text", "text": message["content"], **mark}]


def _connection(model: Model, terms: Terms) -> dict[str, Any]:
    settings: dict[str, Any] = {"api_base": model.api_base, "timeout": model.timeout, "max_retries": 0}
    if terms.provider == "openai" and model.api_base and not os.environ.get("OPENAI_API_KEY"):
        settings["api_key"] = "not-needed"  # A local server needs none, but the client insists.
    return settings


def _answer(response: Any, rates: Rates | None, litellms_cost: float | None) -> Answer:
    usage, cost = getattr(response, "usage", None), None
    tokens = (usage.prompt_tokens, usage.completion_tokens) if usage and usage.prompt_tokens else None
    if tokens:
        cost = litellms_cost or (rates.of(*tokens) if rates else None)
    counts: dict[str, Any] = dict(zip(("input_tokens", "output_tokens"), tokens or (), strict=False))
    if not response.choices:
        return Answer(cost_usd=cost, **counts)
    message = response.choices[0].message
    extras = getattr(message, "provider_specific_fields", None) or {}
    calls = message.tool_calls or ()
    thoughts = {name: getattr(message, name, None) or extras.get(name) for name in _THOUGHTS if calls}
    return Answer(
        text=_whole_characters(message.content or ""),
        finish_reason=response.choices[0].finish_reason or "stop",
        refusal=_whole_characters(getattr(message, "refusal", None) or extras.get("refusal") or "") or None,
        reasoning=_whole_characters(getattr(message, "reasoning_content", None) or "") or None,
        tool_calls=tuple(ToolCall(call.id, call.function.name, call.function.arguments) for call in calls),
        thoughts={name: value for name, value in thoughts.items() if value},
        cost_usd=cost,
        **counts,
    )


def _whole_characters(text: str) -> str:
    """A reply that was cut inside an emoji ends in half of one, which cannot be stored."""
    return text.encode(errors="replace").decode()


class Batch(msgspec.Struct, frozen=True):
    id: str
    is_open: bool = True
    results: dict[str, Answer] = {}
    problem: str | None = None


async def submit_batch(
    model: Model, terms: Terms, requests: dict[str, Request], submission: str
) -> Batch | Fault:
    litellm, account = _litellm(), _account(model, terms)
    name = _name_of(model)[0]
    url = "/chat/completions" if terms.provider == "azure" else "/v1/chat/completions"
    lines = []
    for key, request in requests.items():
        # A batch's file is sent as it is written, with none of litellm's translation.
        body: dict[str, Any] = _body(model, terms, request) | {"model": name}
        body["max_completion_tokens"] = body.pop("max_tokens", None) or body["max_completion_tokens"]
        body |= body.pop("extra_body", {})
        body = {field: body[field] for field in body if field not in _CONNECTION_PARAMS | _LITELLMS_PARAMS}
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
        return fault_of(error, model, terms)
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
        return fault_of(error, model, terms)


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
        return fault_of(error, model, terms)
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
    reply = _litellm().ModelResponse(**response["body"])
    rates = terms.rates and Rates(terms.rates.input * BATCH_DISCOUNT, terms.rates.output * BATCH_DISCOUNT)
    return _answer(reply, rates, None if model.price else _batch_cost(reply, model))


def _batch_cost(reply: Any, model: Model) -> float | None:
    from litellm.cost_calculator import batch_cost_calculator

    name, provider = _name_of(model)
    if provider == "azure":
        name = reply.model
    entry = _listed(str(model.params.get("base_model") or name), provider)
    usage = getattr(reply, "usage", None)
    return sum(batch_cost_calculator(usage, name, provider, entry)) if usage and entry else None


def _account(model: Model, terms: Terms) -> dict[str, Any]:
    params = {name: value for name, value in model.params.items() if name in _CONNECTION_PARAMS}
    return _connection(model, terms) | params | {"custom_llm_provider": terms.provider}
