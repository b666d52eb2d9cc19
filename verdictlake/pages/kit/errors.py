"""Turns a failure into a sentence."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from verdictlake.pages.kit import ui
from warehouse.errors import VerdictlakeError


def explain(error: Exception) -> str:
    if isinstance(error, VerdictlakeError):
        return str(error)
    logging.getLogger("verdictlake").error("A page failed.", exc_info=error)
    return "Something went wrong. Reload the page to try again; the details are in the server's log."


@contextmanager
def shown_as_sentences() -> Iterator[None]:
    """Show an error where it happened, and go on with what follows the block."""
    try:
        yield
    except Exception as error:
        ui.notice(explain(error), "error")
