"""Small pieces of HTML. A `str` is always escaped; only `Markup` made here passes as markup."""

import json
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from verdictlake.wording import counted
from verdictlake.wording import duration as duration
from verdictlake.wording import money as money
from warehouse.zones import zone

Tone = Literal["plain", "good", "warn", "bad"]

_FOLDER = Path(__file__).parent
_STRONG_FROM, _MIDDLING_FROM = 0.8, 0.5
_STATUS_TONES: dict[str, Tone] = {"failed": "bad", "fail": "bad", "partial": "warn", "pass": "good"}


def score(value: float | None, rubric: str | None = None) -> Markup:
    """Show a score as its rubric and two decimals, in the colour of its band."""
    if value is None:
        return muted("–")
    shown = round(value, 2)
    band = "good" if shown >= _STRONG_FROM else "warn" if shown >= _MIDDLING_FROM else "bad"
    name = f"{rubric} " if rubric else ""
    return Markup('<span class="vl-score vl-{}">{}<b>{:.2f}</b></span>').format(band, name, value)


def stars(count: int | None) -> Markup:
    if count is None:
        return Markup()
    template = Markup('<span class="vl-stars" role="img" aria-label="{0} of 5 stars">{1}{2}</span>')
    return template.format(count, "★" * count, "☆" * (5 - count))


def link(content: object, href: str) -> Markup:
    return Markup('<a class="vl-link" href="{}">{}</a>').format(href, content)


def badge(text: str, tone: Tone = "plain") -> Markup:
    return Markup('<span class="vl-badge vl-{}">{}</span>').format(tone, text)


def status(name: str) -> Markup:
    """Show the status of a run, a grading or a criterion."""
    return badge(name, _STATUS_TONES.get(name, "plain"))


def muted(text: object) -> Markup:
    return Markup('<span class="vl-muted">{}</span>').format(text)


def quiet(scores: object) -> Markup:
    """Show scores without their backgrounds, beside one that matters more."""
    return Markup('<span class="vl-quiet">{}</span>').format(scores)


def block(value: Any) -> Markup:
    return Markup('<div class="vl-block">{}</div>').format(readable(value))


def delta(change: float) -> Markup:
    return Markup('<span class="vl-delta">{} {:.2f}</span>').format("▼" if change < 0 else "▲", abs(change))


def join(*parts: object) -> Markup:
    return Markup(" ").join(escape(part) for part in parts if part)


def stack(*lines: object) -> Markup:
    return Markup().join(Markup("<div>{}</div>").format(line) for line in lines if line)


def clipped(text: str) -> Markup:
    return Markup('<span class="vl-clip" title="{0}">{0}</span>').format(text)


def figure(text: object) -> Markup:
    return Markup('<div class="vl-tile-value">{}</div>').format(text)


def fold(title: object, content: object, is_open: bool = False) -> Markup:
    frame = Markup('<details class="vl-step"{}><summary>{}</summary><div class="vl-stack">{}</div></details>')
    return frame.format(" open" if is_open else "", title, content)


def readable(value: Any) -> str:
    """Give text as it is, and any other value as indented JSON."""
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False, default=str)


def moment(instant: datetime, tz: str = "UTC") -> str:
    return f"{instant.astimezone(zone(tz)):%Y-%m-%d %H:%M}"


def day(instant: datetime, tz: str = "UTC") -> Markup:
    return Markup('<span class="vl-nowrap">{}</span>').format(instant.astimezone(zone(tz)).date())


def render(template: str, /, **values: Any) -> Markup:
    """Fill `templates/<template>.html`."""
    return Markup(_templates().get_template(f"{template}.html").render(values))


@cache
def stylesheet() -> Markup:
    rules = "".join(path.read_text(encoding="utf-8") for path in sorted(_FOLDER.glob("styles/*.css")))
    return Markup(f"<style>{rules}</style>")


def for_notebook(content: Markup) -> str:
    # The two classes keep MathJax from setting the text between two dollar signs as a formula.
    frame = Markup('{}<div class="vl tex2jax_ignore mathjax_ignore">{}</div>')
    return str(frame.format(stylesheet(), content))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    helpers = (score, stars, link, badge, status, muted, block, delta, money, duration, moment, counted)
    environment.globals.update({helper.__name__: helper for helper in helpers})
    return environment
