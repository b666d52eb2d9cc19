"""Errors that users can act on."""

from collections.abc import Iterable
from difflib import get_close_matches


class VerdictlakeError(Exception):
    """Bad usage, input or config. The message says where, what is wrong and what to try."""


class LakeNotFoundError(VerdictlakeError):
    """There is no lake at the location."""


class StorageError(VerdictlakeError):
    """The disk or the object store failed. The lake is whole, and the same call may work later."""


class NotFoundError(VerdictlakeError):
    """The lake has no run, judge, agent or campaign of that name."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return ` Did you mean "x"?` to append to a message, or nothing when no name is close."""
    close = get_close_matches(name, list(known), n=1)
    return f' Did you mean "{close[0]}"?' if close else ""
