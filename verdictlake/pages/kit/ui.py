"""The parts that pages are laid out with. Each shows a `str` as plain text, never as Markdown or HTML."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlencode
from uuid import uuid4

import polars as pl
import streamlit as st
from markupsafe import Markup

from verdictlake.display import html
from verdictlake.display.evals import STEPS_AT_ONCE

if TYPE_CHECKING:
    from verdictlake.charts import Chart

Action = tuple[str, str]
"""A label, and where it leads."""

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit makes links, arrows and logos after escapes are undone, so an unseen character must part these.
_REWRITTEN = re.compile(r"[:@](?=\S)|www(?=\.)|[-<>~](?=[-=>])", re.IGNORECASE)
_FLASH, _SCROLL = "flash", "scroll"


@dataclass(frozen=True)
class Tile:
    label: str
    value: object
    note: str | None = None
    href: str | None = None


def show(content: Markup) -> None:
    st.html(str(Markup('<div class="vl">{}</div>').format(content)))


def heading(title: object, caption: object = None, anchor: str = "") -> None:
    frame = Markup('<div class="vl-heading" id="{}"><h2>{}</h2>{}</div>')
    show(frame.format(anchor, title, html.muted(caption or "")))


def text(content: object, muted: bool = False) -> None:
    show(Markup('<div class="vl-text{}">{}</div>').format(" vl-muted" if muted else "", content))


def notice(
    message: object, kind: Literal["info", "success", "warning", "error"] = "info", *actions: Action
) -> None:
    frame = Markup('<div class="vl-notice vl-{}" role="status"><div class="vl-text">{}</div>{}</div>')
    show(frame.format(kind, message, buttons(actions)))


def flash(message: str) -> None:
    """Report a success at the top of whichever page is drawn next."""
    st.session_state[_FLASH] = message
    scroll_to_top()


def scroll_to_top() -> None:
    """Start the next drawing at its top. Streamlit would keep the place."""
    st.session_state[_SCROLL] = True


def scroll_if_asked() -> None:
    if st.session_state.pop(_SCROLL, False):
        # A script runs only when it differs from the last one.
        script = f'<script>document.querySelector(".stMain").scrollTo(0, 0) // {uuid4()}</script>'
        st.html(script, unsafe_allow_javascript=True)


def show_flash() -> None:
    if message := st.session_state.pop(_FLASH, None):
        notice(message, "success")


def empty(title: str, advice: str, *actions: Action) -> None:
    frame = Markup('<div class="vl-empty"><h2>{}</h2><div class="vl-text vl-muted">{}</div>{}</div>')
    show(frame.format(title, advice, buttons(actions)))


def links(*actions: Action) -> None:
    show(buttons(actions))


def tiles(*row: Tile) -> None:
    show(html.render("tiles", tiles=row, shown=_shown))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    rows = list(rows)
    numeric = {place for row in rows for place, cell in enumerate(row) if isinstance(cell, int | float)}
    cells = [[_shown(cell) for cell in row] for row in rows]
    show(html.render("table", headings=headings, rows=cells, numeric=numeric))


def chart(drawing: "Chart") -> None:
    st.altair_chart(drawing, width="stretch")


def download_csv(label: str, rows: Callable[[], pl.DataFrame], file_name: str) -> None:
    """Offer a download whose rows are read only when it is clicked."""
    from verdictlake.export import to_csv

    st.download_button(
        label, lambda: to_csv(rows()), file_name, "text/csv", on_click="ignore", icon=":material/download:"
    )


def escape_markdown(label: str) -> str:
    """Make users' text safe as the label of a Streamlit widget."""
    return _PUNCTUATION.sub(r"\\\g<0>", _REWRITTEN.sub("\\g<0>\N{WORD JOINER}", " ".join(label.split())))


def in_url(param: str, value: object, default: object = None) -> dict[str, Any]:
    """Give the arguments that make a widget show `value`, read from the URL, and write its changes there."""
    key = f"url:{param}"
    st.session_state[key] = value

    def write() -> None:
        chosen = st.session_state[key]
        # Any other choice makes another list, which starts at its first page.
        params = {name: old for name, old in st.query_params.items() if name not in (param, "page")}
        st.query_params.from_dict(params if chosen in (default, None, "") else params | {param: str(chosen)})

    return {"key": key, "on_change": write}


def url_choice(
    label: str, param: str, options: Sequence[str], format_func: Callable[[str], str] = str, **layout: Any
) -> str:
    """Draw a selectbox that lives in the URL. The first option is the default."""
    chosen = asked if (asked := st.query_params.get(param)) in options else options[0]
    st.selectbox(label, options, format_func=format_func, **in_url(param, chosen, options[0]), **layout)
    return str(chosen)


def url_tabs(param: str, labels: Mapping[str, str]) -> str:
    """Draw tabs that live in the URL, and give the chosen one."""
    chosen = asked if (asked := st.query_params.get(param)) in labels else next(iter(labels))
    tab = Markup('<a href="{}" aria-current="{}">{}</a>')
    tabs = (
        tab.format(same_page(**{param: value, "page": None}), str(value == chosen).lower(), label)
        for value, label in labels.items()
    )
    show(Markup('<nav class="vl-tabs">{}</nav>').format(html.join(*tabs)))
    return str(chosen)


def same_page(**changes: object) -> str:
    """Link to this page with some parameters set, or removed by None."""
    params = st.query_params.to_dict() | changes
    return "?" + urlencode({name: value for name, value in params.items() if value is not None})


def page_number() -> int:
    """Give the page of a list that the URL asks for, counted from 1."""
    asked = st.query_params.get("page", "")
    return int(asked) if re.fullmatch(r"[1-9][0-9]{0,8}", asked) else 1


def pager(number: int, has_more: bool, summary: object = "") -> None:
    turns = [("← Previous", same_page(page=number - 1))] if number > 1 else []
    turns += [("Next →", same_page(page=number + 1))] if has_more else []
    frame = Markup('<div class="vl-row vl-pager">{}<div class="vl-push">{}</div></div>')
    show(frame.format(summary, buttons(turns)))


def step_pager(steps: int) -> int:
    """Offer the other steps of a very long run, and give the number of steps before those to show."""
    first = min(page_number() - 1, max(steps - 1, 0) // STEPS_AT_ONCE) * STEPS_AT_ONCE
    if steps > STEPS_AT_ONCE:
        span = html.muted(f"Steps {first + 1:,} to {min(first + STEPS_AT_ONCE, steps):,} of {steps:,}")
        pager(first // STEPS_AT_ONCE + 1, first + STEPS_AT_ONCE < steps, span)
    return first


def buttons(actions: Sequence[Action]) -> Markup:
    links = [Markup('<a class="vl-button" href="{}">{}</a>').format(href, label) for label, href in actions]
    return Markup('<div class="vl-row">{}</div>').format(html.join(*links)) if links else Markup()


def _shown(value: object) -> object:
    if value is None:
        return html.muted("–")
    if isinstance(value, float):
        return f"{value:,.2f}"
    return f"{value:,}" if type(value) is int else value
