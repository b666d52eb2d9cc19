"""What a page declares about itself."""

from collections.abc import Callable
from dataclasses import dataclass

from verdictlake.pages.kit.visit import Visit


@dataclass(frozen=True)
class Page:
    title: str
    path: str
    show: Callable[[Visit], None]
    icon: str | None = None
    order: int | None = None
    """Its place in the menu. Without one, only links lead to it."""
    filters: tuple[str, ...] = ()
    """Which of window, agent, rubric and judge narrow it."""
    needs_lake: bool = True
    subject: str | None = None
    """The URL parameter whose value is the heading."""
    untitled: str | None = None
    """The heading while the URL has no subject, if not the title."""
