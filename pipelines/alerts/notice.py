"""Words some alerts as one mail, and as one plain message for a webhook."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from pipelines.alerts.alert import KIND_LABELS, Alert
from warehouse.snapshot import Snapshot

APP_VARIABLE = "VERDICTLAKE_APP_URL"

_MOST_ALERTS = 10
_WORST_RUNS = 3


@dataclass(frozen=True)
class Notice:
    title: str
    html: str
    text: str
    """Quotes no run and no judge: a chat channel has more readers than the lake has members."""


def compose(snapshot: Snapshot, alerts: tuple[Alert, ...]) -> Notice:
    shown, more = alerts[:_MOST_ALERTS], max(0, len(alerts) - _MOST_ALERTS)
    title = alerts[0].title + (f", and {len(alerts) - 1} more" if len(alerts) > 1 else "")
    lines = [f"{alert.message}\n{_link('alerts', alert=alert.alert_id)}" for alert in shown]
    if more:
        lines.append(f"{more} more: {_link('alerts')}")
    cards = [(alert, alert.runs(snapshot, _WORST_RUNS).to_pylist()) for alert in shown]
    return Notice(f"[verdictlake] {title}", _mail(cards=cards, more=more), "\n\n".join(lines))


def trial_notice() -> Notice:
    text = "This is a test. Alerts will reach you here."
    return Notice("[verdictlake] Test", _mail(cards=[], more=0, note=text), text)


def _mail(**values: object) -> str:
    from jinja2 import Template

    template = Template((Path(__file__).parent / "mail.html").read_text(encoding="utf-8"), autoescape=True)
    return str(template.render(values, link=_link, labels=KIND_LABELS, excerpt=_excerpt))


def _link(page: str, **params: str) -> str:
    app = os.environ.get(APP_VARIABLE) or "http://127.0.0.1:8501"
    return f"{app.rstrip('/')}/{page}{'?' if params else ''}{urlencode(params)}"


def _excerpt(text: str) -> str:
    from pipelines.models.masking import mask_own_keys

    words = " ".join(mask_own_keys(text).split())
    return words if len(words) <= 240 else f"{words[:240]}…"
