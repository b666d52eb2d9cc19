"""Keeps the tables of daily sums equal to the verdicts, within the commit that changes those.

A day is summed again whole, and never adjusted, so rounding errors cannot build up.
"""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from warehouse.change import Change
from warehouse.commits import Commit
from warehouse.files import conform, read_parts
from warehouse.snapshot import Snapshot, Span
from warehouse.tables import TIME, Table
from warehouse.tables.daily_sums import DAILY_OVERLAPS, DAILY_RUNS, DAILY_SCORES
from warehouse.tables.verdicts import VERDICTS

_DAY = timedelta(1)
_OUTSIDE_EVERY_WINDOW = {date.min, date.max}
_MOST_SPANS = 16
"""Past this, testing each row against every span costs more than reading the days between them."""


def are_current(commit: Commit) -> bool:
    """Say whether the sums cover the verdicts. A lake with none gets them at its next verdict."""
    return commit.changed_in(DAILY_SCORES.name) >= commit.changed_in(VERDICTS.name)


def outdate(change: Change, runs: pa.Table) -> None:
    """Note that the verdicts of runs with these start times change."""
    change.outdated_days.update(pc.unique(runs["started_at"].cast(pa.date32())).to_pylist())


def refresh(change: Change) -> None:
    """Sum the outdated days, as they will be once the change is committed."""
    if not change.alters(VERDICTS):
        return
    result = change.preview()
    if not are_current(change.snapshot.commit):
        outdate(change, result.query("verdicts/days"))
    if days := sorted(change.outdated_days - _OUTSIDE_EVERY_WINDOW):
        midnights = [datetime.combine(day, time(), UTC) for day in days]
        for table, rows in _sums(result.narrowed_to(_spans(midnights)), days, midnights).items():
            _swap_days(change, table, midnights, rows)
    change.mark_changed(DAILY_SCORES)


def sum_overlaps(snapshot: Snapshot, cells: pa.Table, values: dict[str, Any]) -> pa.Table | None:
    """Sum the runs that two judges scored on one rubric, unless the cells show that there are none."""
    shared = snapshot.query("figures/shared_rubrics", cells=cells)
    return snapshot.query("figures/overlaps", shared_rubrics=shared, **values) if len(shared) else None


def _sums(snapshot: Snapshot, days: list[date], midnights: list[datetime]) -> dict[Table, pa.Table]:
    values = dict.fromkeys(("agent", "rubric", "judge")) | {
        "start": midnights[0],
        "stop": midnights[-1] + _DAY,
        "first_day": days[0],
        "slot_seconds": int(_DAY.total_seconds()),
        "calendar": pa.table({"slot": [(day - days[0]).days for day in days], "day": days}),
    }
    cells = snapshot.query("figures/cells", **values)
    overlaps = sum_overlaps(snapshot, cells, values)
    return {
        DAILY_SCORES: cells,
        DAILY_RUNS: snapshot.query("figures/run_counts", **values),
        DAILY_OVERLAPS: DAILY_OVERLAPS.schema.empty_table() if overlaps is None else overlaps,
    }


def _spans(midnights: list[datetime]) -> list[Span]:
    chosen = set(midnights)
    starts = [each for each in midnights if each - _DAY not in chosen]
    stops = [each + _DAY for each in midnights if each + _DAY not in chosen]
    return list(zip(starts, stops, strict=True)) if len(starts) <= _MOST_SPANS else [(starts[0], stops[-1])]


def _swap_days(change: Change, table: Table, midnights: list[datetime], fresh: pa.Table) -> None:
    """Rewrite the files that hold these days. The one file that has room is filled up with them."""
    old = [
        file
        for file in change.snapshot.files(table).values()
        if file.rows < table.row_group_rows or any(file.may_hold(each, each) for each in midnights)
    ]
    is_kept = ~pc.field("day").isin(pa.array(midnights, TIME))
    kept = [
        part.filter(is_kept) for file in old for part in read_parts(change.snapshot.location, table, file)
    ]
    rows = pa.concat_tables([*kept, conform(table, fresh.select(table.schema.names))]).sort_by("day")
    change.swap_files(table, [file.name for file in old], None)
    for first in range(0, len(rows), table.row_group_rows):
        change.append(table, rows.slice(first, table.row_group_rows))
