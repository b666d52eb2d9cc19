"""Stores verdicts, and decides which of a run's verdicts stand."""

import pyarrow as pa
import pyarrow.compute as pc

from warehouse import daily_sums
from warehouse.change import Change, new_row_ids
from warehouse.files import Rows, conform
from warehouse.tables.verdicts import FIRST_VERDICTS, REPLACED_VERDICTS, SCORE_RANGES, VERDICTS


def record_verdicts(change: Change, rows: Rows, runs: pa.Table | None = None) -> int:
    """Add rows of `VERDICTS`, replace those that they supersede, and give the number stored.

    Call it once in a change. Each row gets its id here, and its agent, arm, campaign and start from its
    run: from `runs`, if the change stores them too, else from the lake. A row of an unknown run is left
    out, and so is an imported score that the lake has already.
    """
    incoming = conform(VERDICTS, rows)
    if not len(incoming):
        return 0
    snapshot = change.snapshot
    incoming = _stamped(incoming, change)
    if runs is None:
        runs = snapshot.query("verdicts/runs_of", incoming=incoming)
    placed = snapshot.query("verdicts/place", incoming=incoming, their_runs=runs, now=change.now)
    if not len(placed):
        return 0
    same_days = snapshot.narrowed(*pc.min_max(placed["started_at"]).as_py().values())
    earlier = same_days.query("verdicts/earlier", placed=placed)
    new = snapshot.query("verdicts/new", placed=placed, earlier=earlier)
    _append(change, new)
    change.append(REPLACED_VERDICTS, snapshot.query("verdicts/replaced", fresh=new, earlier=earlier))
    change.append(FIRST_VERDICTS, snapshot.query("verdicts/firsts", fresh=new))
    return len(new)


def restate_verdicts(change: Change, corrected: pa.Table) -> None:
    """Swap standing rows of `VERDICTS` for corrected copies, which carry the `row_id` that they replace.

    This is how a verdict follows its run to another start time, or joins a trend once a rule samples it.
    """
    if len(corrected):
        replaced = change.snapshot.query("verdicts/starts", corrected=corrected)
        change.append(REPLACED_VERDICTS, replaced)
        daily_sums.outdate(change, replaced)
        _append(change, _stamped(conform(VERDICTS, corrected), change))


def _append(change: Change, verdicts: pa.Table) -> None:
    if len(verdicts):
        change.append(VERDICTS, verdicts)
        daily_sums.outdate(change, verdicts.select(["started_at"]).filter(verdicts["campaign_id"].is_null()))
        earliest, latest = pc.min_max(verdicts["started_at"]).as_py().values()
        same_days = change.snapshot.narrowed(
            earliest.replace(hour=0, minute=0, second=0, microsecond=0), latest
        )
        change.append(SCORE_RANGES, same_days.query("verdicts/wider_ranges", fresh=verdicts))


def _stamped(rows: pa.Table, change: Change) -> pa.Table:
    stamps = {"row_id": new_row_ids(len(rows)), "sequence": pa.repeat(change.sequence, len(rows))}
    for name, values in stamps.items():
        rows = rows.set_column(rows.schema.get_field_index(name), name, values)
    return rows
