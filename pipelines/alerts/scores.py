"""Alerts for a mean that crosses below its judge's threshold."""

from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from pipelines.alerts.alert import EVER, NEWS_LIFE, Alert
from pipelines.alerts.news import News
from pipelines.grading.config import Judge
from warehouse.change import Change
from warehouse.tables import FLAG, INTEGER, NUMBER, TEXT, TIME, columns
from warehouse.tables.alerts import SCORE_WATCHES

_KEPT = 200  # The longest window, and as many again in case some are deleted or regraded as not applicable.
_WATCHED = columns(
    agent=TEXT,
    judge=TEXT,
    rubric=TEXT,
    below=NUMBER,
    size=INTEGER,
    was_below=FLAG,
    since=TIME,
    checked_until=TIME,
)


def check_scores(change: Change, news: News, judges: list[Judge]) -> list[Alert]:
    settings = {judge.name: judge.alert for judge in judges if judge.alert}
    touched = [row for row in news.touched if row["judge"] in settings]
    if not touched:
        return []
    watches = {_key(row): row for row in news.lake.rows("alerts/score_watches") if row["judge"] in settings}
    unwatched = {"is_below": False, "since": None, "latest_at": change.now - NEWS_LIFE}
    watched: list[dict[str, Any]] = []
    for row in touched:
        setting, watch = settings[row["judge"]], watches.get(_key(row), unwatched)
        size = None if setting.window == "all" else setting.window
        state = {"was_below": watch["is_below"], "checked_until": watch["latest_at"]}
        watched.append(row | state | {"below": setting.below, "size": size, "since": size and watch["since"]})

    earliest = min(row["since"] or EVER for row in watched)
    windows = news.lake.narrowed(earliest, datetime.max.replace(tzinfo=UTC)).rows(
        "alerts/score_windows",
        watched=pa.Table.from_pylist(watched, _WATCHED),
        earliest=earliest,
        checked=news.checked,
        kept=_KEPT,
    )
    change.replace(SCORE_WATCHES, list((watches | {_key(row): row for row in windows}).values()))
    return [_alert(row, change.now) for row in windows if row["crossing"]]


def _key(row: dict[str, Any]) -> tuple[str, str, str]:
    return row["agent"], row["judge"], row["rubric"]


def _alert(row: dict[str, Any], now: datetime) -> Alert:
    agent, judge, rubric = _key(row)
    figures = row["latest"] if row["is_below"] else row["crossing"]
    mean, n, below = figures["mean"], figures["n"], row["below"]
    digits = next((digits for digits in (2, 3, 4) if round(mean, digits) < below), 6)
    over = "in its last verdict" if n == 1 else f"over its last {n:,} verdicts"
    message = f"{agent}: {judge} scored {rubric} {mean:.{digits}f} {over}, below the threshold of {below:g}."
    if not row["is_below"]:
        message += " It has recovered since."
    return Alert(
        fired_at=now,
        kind="score",
        agent=agent,
        judge=judge,
        rubric=rubric,
        threshold=below,
        message=message,
        **figures,
    )
