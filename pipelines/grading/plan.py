"""Finds what is due, and remembers how far each judge has come, so that the next job need not look again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from pipelines.grading.config import Judge
from pipelines.grading.coverage import (
    Span,
    assignment_of,
    backfill_spans,
    query_spans,
    reach_of,
    sampling_rules,
    standing_spans,
)
from pipelines.grading.definitions import Definitions, latest_sequence, version_of
from pipelines.grading.recording import Tally
from pipelines.grading.results import Row
from pipelines.grading.work import Work, latest_grading
from pipelines.models.jobs import living_jobs
from warehouse.change import Change
from warehouse.snapshot import Snapshot
from warehouse.tables import FLAG, INTEGER, TEXT, TIME, columns
from warehouse.tables.deletions import DELETED_RUNS
from warehouse.tables.grading import BACKFILLS, BOOKMARKS
from warehouse.verdicts import restate_verdicts

_FOUND = columns(
    row_id=INTEGER, paired_row_id=INTEGER, started_at=TIME, attempt=INTEGER, sequence=INTEGER, spans=TEXT,
    is_taken=FLAG, is_graded=FLAG,
)  # fmt: skip
_GRADINGS_PER_PART = 800_000


@dataclass(frozen=True)
class Found:
    due: Work
    taken: Work
    """Due, but another job or a batch has it."""
    underweighted: Work
    """Graded, with a verdict that does not know yet that the run is sampled at this rate."""


def find(snapshot: Snapshot, spans: Sequence[Span], run_id: str | None = None) -> Found:
    rows, seen_through = _FOUND.empty_table(), 0
    if spans:
        due = partial(query_spans, snapshot, "grading/due", spans, run_id, living=living_jobs(snapshot))
        parts = 1 if run_id else _parts_needed(snapshot, spans)
        rows = pa.concat_tables(due(part=part, parts=parts) for part in range(parts))
        rows = rows.sort_by([("started_at", "ascending"), ("row_id", "ascending")])
        seen_through = latest_grading(snapshot)
    combinations = pc.unique(rows["spans"])
    assignments = [assignment_of([spans[int(n)] for n in each.split()]) for each in combinations.to_pylist()]
    rows = rows.append_column("assignment", pc.index_in(rows["spans"], combinations)).drop_columns("spans")
    is_graded, is_taken = pc.field("is_graded"), pc.field("is_taken")
    kinds = (~is_graded & ~is_taken, ~is_graded & is_taken, is_graded)
    return Found(*(Work(rows.filter(kind), assignments, seen_through) for kind in kinds))


def _parts_needed(snapshot: Snapshot, spans: Sequence[Span]) -> int:
    """Say in how many parts to look at the runs, so that memory does not grow with the lake."""
    [found] = snapshot.rows("grading/unsettled_count", **reach_of(spans))
    return int(found["runs"]) * len({span.judge.name for span in spans}) // _GRADINGS_PER_PART + 1


class Plan:
    def __init__(
        self,
        snapshot: Snapshot,
        judge: str | None = None,
        since: datetime | None = None,
        regrade: bool = False,
    ) -> None:
        self.snapshot, self.definitions = snapshot, Definitions(snapshot)
        chosen = (
            [self.definitions.named("judge", judge)] if judge else self.definitions.current("judge").values()
        )
        self.judges: list[Judge] = [saved.value for saved in chosen]
        self._latest = latest_sequence(snapshot)
        self._old_backfills = snapshot.rows("grading/backfills")
        self.new_backfills = self._backfills_for(since, regrade) if since or regrade else []
        self._old_bookmarks = {row["judge"]: row for row in snapshot.rows("grading/bookmarks")}
        self.bookmarks: dict[str, Row] = {}
        spans = [span for each in self.judges for span in self._open_spans(each)]
        self.found = find(snapshot, spans)

    def begin(self, change: Change) -> None:
        """Store what was asked for, so that it stays due whatever becomes of this job."""
        known = change.snapshot.rows("grading/backfills") if self.new_backfills else []
        change.append(BACKFILLS, [row for row in self.new_backfills if row not in known])
        if len(work := self.found.underweighted):
            rates = [{"judge": each.judge.name, "rate": each.sample_percent} for each in work.assignments]
            sampled = pa.Table.from_pylist(rates).take(work.rows["assignment"])
            for name in ("row_id", "paired_row_id"):
                sampled = sampled.append_column(name, work.rows[name])
            restate_verdicts(change, change.snapshot.query("grading/reweighted", sampled=sampled))

    def advance(self, tally: Tally) -> None:
        """Move each bookmark up to the first run that may still be due."""
        found = self.found
        for judge in self.judges:
            due, taken = (work.of(lambda other: other is judge) for work in (found.due, found.taken))  # noqa: B023
            unsettled = [taken] + [due] * (tally.completed_by[judge.name] < len(due))
            firsts = [pc.min(work.rows["sequence"]).as_py() - 1 for work in unsettled if len(work)]
            bookmark = self.bookmarks[judge.name]
            bookmark["settled_through"] = max(min(firsts, default=self._latest), bookmark["settled_through"])
            bookmark["is_settled"] = not firsts

    def end(self, change: Change) -> None:
        settled = {name for name, row in self.bookmarks.items() if row["is_settled"]}
        finished = [
            row for row in self._old_backfills + self.new_backfills if self._is_finished(row, settled)
        ]
        if finished:
            rest = [row for row in change.snapshot.rows("grading/backfills") if row not in finished]
            change.replace(BACKFILLS, rest)
        bookmarks = {
            name: {key: row[key] for key in BOOKMARKS.schema.names} for name, row in self.bookmarks.items()
        }
        if any(self._old_bookmarks.get(name) != row for name, row in bookmarks.items()):
            stored = {row["judge"]: row for row in change.snapshot.rows("grading/bookmarks")}
            change.replace(BOOKMARKS, list((stored | bookmarks).values()))

    def _is_finished(self, backfill: Row, settled: set[str]) -> bool:
        rule = self.definitions.current("rule").get(backfill["rule"])
        return backfill["judge"] in settled and not (rule and rule.value.paused)

    def _open_spans(self, judge: Judge) -> list[Span]:
        standing = list(standing_spans(self.definitions, judge))
        backfills = list(backfill_spans(self.definitions, judge, self._old_backfills + self.new_backfills))
        basis: list[Any] = [(span.version, span.rule, span.after, span.through) for span in standing]
        last_deletion = self.snapshot.commit.changed_in(DELETED_RUNS.name)
        if any(span.rule.mode == "pair" for span in standing):
            basis.append(last_deletion)  # A run whose partner went may have another, and be due again.
        coverage = xxhash.xxh3_64_hexdigest(repr(basis).encode())
        fresh: Row = {"judge": judge.name, "fingerprint": f"{coverage} {last_deletion}"}
        bookmark: Row = fresh | {"settled_through": -1, "earlier_runs": None, "earlier_usd": None}
        if (old := self._old_bookmarks.get(judge.name)) and old["fingerprint"].startswith(coverage):
            may_be_fewer = old["earlier_runs"] and old["fingerprint"] != fresh["fingerprint"]
            bookmark = old | fresh | ({"earlier_runs": None} if backfills or may_be_fewer else {})
        self.bookmarks[judge.name] = bookmark
        unsettled = (replace(span, after=max(span.after, bookmark["settled_through"])) for span in standing)
        return [span for span in unsettled if span.after < min(span.through, self._latest)] + backfills

    def _backfills_for(self, since: datetime | None, regrade: bool) -> list[Row]:
        rows, through = [], latest_grading(self.snapshot) if regrade else None
        for judge in self.judges:
            for rule in sampling_rules(self.definitions, judge):
                revision = self.definitions.named("rule", rule.name).revision
                row: Row = {"judge": judge.name, "judge_version": version_of(judge), "rule": rule.name}
                row |= {"revision": revision, "since": since}
                # Asking again for a regrade that is unfinished carries it on, and pays for nothing twice.
                is_under_way = regrade and any(
                    row.items() <= old.items() and old["regrade_through"] is not None
                    for old in self._old_backfills
                )
                if not is_under_way:
                    rows.append(row | {"last_sequence": self._latest, "regrade_through": through})
        return rows
