"""Stores the scores and feedback that came with logs, and moves verdicts along with their runs."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import polars as pl
import pyarrow as pa

from pipelines.ingest.identity import Ledger
from pipelines.ingest.imports import IMPORTED, record_grades
from pipelines.ingest.staging import Staged
from warehouse.change import Change
from warehouse.files import conform
from warehouse.tables.verdicts import VERDICTS
from warehouse.verdicts import record_verdicts, restate_verdicts

_PLACE = ("run_id", "agent", "arm", "campaign_id", "started_at")
_place_of = attrgetter(*_PLACE)


def record_logged(
    change: Change, results: Sequence[Staged], fresh: pl.DataFrame, ledger: Ledger
) -> dict[str, int]:
    """`fresh` holds the states that never went to the ledger."""
    scores = [score for each in results for score in each.scores]
    feedback = [item for each in results for item in each.feedback]
    fresh = fresh.filter(pl.col("row_id").is_in([each["row_id"] for each in scores + feedback]))
    run_ids = dict(fresh.select("row_id", "run_id").rows()) | ledger.run_ids

    def placed(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [row | {"run_id": run_ids[row["row_id"]]} for row in rows if row["row_id"] in run_ids]

    incoming = conform(VERDICTS, [score | IMPORTED for score in placed(scores)])
    known = ledger.runs.values()
    if moved := [
        each.current for each in known if each.stored and _place_of(each.stored) != _place_of(each.current)
    ]:
        values = {"moved": _places(list(map(_place_of, moved))), "incoming": incoming}
        restate_verdicts(change, change.snapshot.query("ingest/moved_verdicts", **values))
        incoming = change.snapshot.query("ingest/scores_not_moved", **values)
    verdicts = 0
    if len(incoming):
        places = [*fresh.select(_PLACE).rows(), *(_place_of(each.current) for each in known)]
        verdicts = record_verdicts(change, incoming, _places(places))
    return {"verdicts": verdicts, "human_grades": record_grades(change, placed(feedback), is_logged=True)}


def _places(rows: list[tuple[Any, ...]]) -> pa.Table:
    return conform(VERDICTS, [dict(zip(_PLACE, row, strict=True)) for row in rows]).select(_PLACE)
