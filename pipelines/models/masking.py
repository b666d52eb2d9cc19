"""Hides credential-shaped strings, in what goes to a model and in what comes back as an error."""

import os
import re
from collections.abc import Iterable

MASK = "[masked]"
_SHORTEST_SECRET = 6

_TOKEN_ENDINGS = {
    "eyJ": r"[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*",
    "sk- sk_ rk- rk_ pk- pk_": r"(?=[\w-]{0,200}[0-9A-Z])[\w-]{16,}",
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- whsec_ gsk_ xai- ya29.": r"[\w-]{16,}",
    "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-": r"[\w-]{16,}",
    "hf_ npm_": r"[A-Za-z0-9]{30,}",
    "AIza": r"[\w-]{30,}",
    "AKIA ASIA": r"[A-Z0-9]{16}",
    "SG.": r"[\w-]{16,64}\.[\w-]{16,}",
}
_TOKEN_STARTS = " ".join(_TOKEN_ENDINGS).split()
_TOKENS = re.compile(
    r"\b(?:{})".format(
        "|".join(re.escape(start) + end for starts, end in _TOKEN_ENDINGS.items() for start in starts.split())
    )
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?:[^-]|-(?!----))*(?:-----END [A-Z ]+-----)?"
)
_URL_PASSWORD = re.compile(r"(://[^\s/:@\"]{0,200}:)[^\s/@\"]{1,200}(?=@)")
_SCHEME = re.compile(
    r"((?:[Bb]earer|(?<=: )Basic|(?<=\")Basic) )(?=[\w.~+/-]{0,200}[0-9=A-Z])[\w.~+/=-]{16,}"
)
_NAMES = ("password", "passwd", "secret", "token", "key", "authorization")
_NAME = (
    r"(?:passw(?:or)?d|secret|(?:api|access|secret|private|account)[-_ ]?key"
    r"|(?:access|auth|api|refresh|session|id)[-_]?token)"
)
_NAMED = re.compile(
    rf"""({_NAME}\\?["']?\s{{0,3}}[:=]\s{{0,3}}\\?["'])[^"'\\\n]{{4,}}"""
    # Without quotes it may be prose ("Forgot your password: click here"), so ask for more than letters.
    rf"""|((?:{_NAME}|token)\s{{0,3}}[:=]\s{{0,3}})(?=[^\s"'&,;\\]{{0,200}}[0-9!@#$%_/+])[^\s"'&,;\\{{\[]{{6,}}""",
    re.IGNORECASE,
)
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")


def mask(text: str) -> str:
    text = _URL_PASSWORD.sub(rf"\1{MASK}", _PRIVATE_KEY.sub(MASK, text))
    # Looking for a few words is far quicker than the searches that it saves.
    if any(start in text for start in _TOKEN_STARTS):
        text = _TOKENS.sub(MASK, text)
    lowered = text.lower()
    if "bearer " in lowered or "basic " in lowered:
        text = _SCHEME.sub(rf"\1{MASK}", text)
    if any(name in lowered for name in _NAMES):
        text = _NAMED.sub(rf"\1\2{MASK}", text)
    return text


def has_credential(text: str) -> bool:
    return mask(text) != text


def mask_own_keys(text: str) -> str:
    """Also hide this process's keys, whatever their shape: a server may echo one in an error."""
    keys = (value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
    return mask(mask_values(text, keys))


def mask_values(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    return text
