"""Alerts for scores that have fallen from their own usual level."""

from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from pipelines.alerts.alert import NEWS_LIFE, Alert
from pipelines.alerts.news import News
from pipelines.grading.config import Drift
from warehouse.change import Change
from warehouse.statistics.drift import Detector, Fall, Scores, Times, watch_lake
from warehouse.tables.alerts import DRIFT_WATCHES

# One job reads so many scores of one agent, judge and rubric. A larger import is read from near its end.
_MOST_SCORES, _FEWEST_SCORES, _SCORES_IN_ALL = 50_000, 5_000, 1_000_000
_FORGOTTEN_AFTER = np.timedelta64(180, "D")


class _Series(NamedTuple):
    agent: str
    judge: str
    rubric: str
    judge_version: str | None
    sample_percent: float


def check_drift(change: Change, news: News, setting: Drift) -> list[Alert]:
    new = _new_scores(news, change.now) if setting.enabled else {}
    if not new:
        return []
    detectors = _read_detectors(news)
    known = set(detectors)
    every = setting.false_alarm_every
    falls = watch_lake(detectors, new, every if isinstance(every, int) else timedelta(days=int(every[:-1])))
    _store_detectors(change, detectors)
    # However often a series fell in one job's scores, people hear of the latest fall.
    alerts = (
        _alert(news, change.now, series, found[-1], new[series][0], is_first_sight=series not in known)
        for series, found in falls.items()
        if found
    )
    return [alert for alert in alerts if alert]


def _new_scores(news: News, now: datetime) -> dict[_Series, tuple[Times, Scores]]:
    if not (touched := [row for row in news.touched if row["scored"]]):
        return {}
    most = max(min(_MOST_SCORES, _SCORES_IN_ALL // len(touched)), _FEWEST_SCORES)
    touched = [row | {"since": _read_from(row, now, most)} for row in touched]
    span = min(row["since"] for row in touched), max(row["last_run_at"] for row in touched)
    rows = news.lake.narrowed(*span).query(
        "alerts/drift_scores", touched=pa.Table.from_pylist(touched), checked=news.checked, now=now
    )
    parts = pl.DataFrame(rows).partition_by(_Series._fields, as_dict=True, include_key=False)
    return {
        _Series(*key): (part["happened_at"].to_numpy(), part["score"].to_numpy())
        for key, part in parts.items()
    }


def _read_from(touched: dict[str, Any], now: datetime, most: int) -> datetime:
    first: datetime = touched["first_run_at"]
    skipped_share = max(0.0, 1 - most / int(touched["scored"]))
    return first + (max(first, min(now, touched["last_run_at"])) - first) * skipped_share


def _read_detectors(news: News) -> dict[_Series, Detector]:
    watches = pl.DataFrame(news.lake.query("alerts/drift_watches"))
    states = zip(watches["baseline"], watches["log_evidence"], watches["latest_at"].to_numpy(), strict=True)
    return {
        _Series(*key): Detector(baseline.to_numpy(), log_evidence.to_numpy(), latest_at)
        for key, (baseline, log_evidence, latest_at) in zip(
            watches.select(_Series._fields).rows(), states, strict=True
        )
    }


def _store_detectors(change: Change, detectors: dict[_Series, Detector]) -> None:
    ends = {series: each.latest_at for series, each in detectors.items() if each.latest_at is not None}
    oldest = max(ends.values()) - _FORGOTTEN_AFTER
    kept = [series for series, end in ends.items() if end >= oldest]
    rows = [
        series._asdict() | vars(detectors[series]) | {"latest_at": _instant(ends[series])} for series in kept
    ]
    change.replace(DRIFT_WATCHES, rows)


def _alert(
    news: News, now: datetime, series: _Series, fall: Fall, times: Times, *, is_first_sight: bool
) -> Alert | None:
    # A fall that lasts is described by all its scores. Those that raised the alarm are the unluckiest.
    until, n = (times[-1 - fall.later], fall.n) if fall.is_over else (times[-1], fall.n + fall.later)
    if fall.is_over and is_first_sight and _instant(until) < now - NEWS_LIFE:
        return None
    (shown,) = news.lake.rows("alerts/fall", n=n, until=_instant(until), now=now, **series._asdict())
    agent, judge, rubric, *_ = series
    message = (
        f"{agent}: {rubric} fell from {fall.previous_mean:.2f} to {shown['mean']:.2f} over {shown['n']:,} "
        f"verdicts by {judge}, from {shown['first_run_at']:%Y-%m-%d} on. That is more than its usual noise."
    )
    return Alert(
        fired_at=now,
        kind="drift",
        agent=agent,
        judge=judge,
        rubric=rubric,
        previous_mean=fall.previous_mean,
        message=f"{message} It has recovered since." if fall.is_over else message,
        **shown,
    )


def _instant(time: np.datetime64) -> datetime:
    naive: datetime = time.astype("datetime64[us]").item()
    return naive.replace(tzinfo=UTC)
