"""Reads a provider's error, as litellm raises it: what kind it is, and what the user can do about it."""

import re

from pipelines.models.masking import mask_own_keys
from pipelines.models.messages import Fault
from pipelines.models.settings import Model
from pipelines.models.terms import Terms
from pipelines.retry_after import retry_after

_BAD_KEY = re.compile(r"api[ _-]?key|credentials|security token", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance", re.IGNORECASE)
_TOO_LONG = re.compile(r"context (size|length|window)|prompt is too long", re.IGNORECASE)
# OpenAI answers 429 to a request that is larger than a whole minute's allowance. No wait lets it through.
_OVER_ALLOWANCE = "Request too large"
_ERROR_CLASSES = re.compile(r"^((litellm\.)?\w*(Error|Exception|Timeout( Error)?)(:| -) )+")
_LITELLMS_OWN_WORDS = re.compile(r"Traceback|Original exception:|Handle with `litellm|Received Messages=")
_KEY_NAMES = {"bedrock": "the AWS credentials", "vertex_ai": "the Google credentials"}


def fault_of(error: Exception, model: Model, terms: Terms) -> Fault:
    if isinstance(error, TimeoutError):
        return Fault("timeout", f"No answer came within {model.timeout:g} s.")
    status, said = getattr(error, "status_code", 400), _said(error)
    if status in (408, 504):
        return Fault("timeout", said)
    if type(error).__name__ == "ContextWindowExceededError" or status == 413 or _OVER_ALLOWANCE in said:
        return Fault("too_long", said)
    if _NO_CREDIT.search(f"{said} {getattr(error, 'body', '')}") or status == 402:
        return Fault("setup", f"The provider's account has no credit left: {said}")
    if status == 429:
        return Fault("busy", said, _asked_wait(error))
    if status == 401 or (status in (400, 403, 500) and _BAD_KEY.search(said)):
        key = _KEY_NAMES.get(provider := terms.provider or "", f"{provider.upper()}_API_KEY")
        return Fault("setup", f"The key is missing or was refused. Check {key}. {said}")
    if status == 404:
        return Fault("setup", f"The model was not found. Check `model` and `api_base`. {said}")
    if status >= 500 or status == 409:
        return Fault("down", said, _asked_wait(error))
    if _TOO_LONG.search(said):
        return Fault("too_long", said)
    if named := [name for name in model.params if re.search(rf"\b{re.escape(name)}\b", said)]:
        return Fault(
            "setup", f"The model refuses the parameter `{named[0]}`. Take it out of `params`. {said}"
        )
    return Fault("refused", said, _asked_wait(error))


def _said(error: Exception) -> str:
    text = _LITELLMS_OWN_WORDS.split(_ERROR_CLASSES.sub("", mask_own_keys(str(error))))[0]
    return " ".join(text.split())[:500]


def _asked_wait(error: Exception) -> float | None:
    response = getattr(error, "response", None)
    return retry_after(getattr(error, "litellm_response_headers", None) or getattr(response, "headers", {}))
