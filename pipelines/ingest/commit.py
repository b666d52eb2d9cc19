"""Commits what the workers staged, leaving out what the lake has and replacing what is out of date."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.ingest.bookmarks import Bookmark
from pipelines.ingest.identity import ANY_INPUT, Ledger, State
from pipelines.ingest.logged import record_logged
from pipelines.ingest.parts import Reject
from pipelines.ingest.rejects import record_rejects
from pipelines.ingest.result import Rejected
from pipelines.ingest.staging import Staged
from pipelines.ingest.traces import join_traces
from pipelines.run_rows import log_key
from warehouse.change import Change
from warehouse.errors import StorageError
from warehouse.files import DataFile, read_parts, stage_parts
from warehouse.location import Location
from warehouse.snapshot import Snapshot
from warehouse.store import Store
from warehouse.tables.deletions import DELETED_RUNS
from warehouse.tables.runs import BOOKMARKS, FRAGMENTS, REPLACED_RUNS, RUNS

_AMENDED = ["run_id", "log_key", "agent", "is_agent_assumed", "started_at", "is_time_assumed"]


@dataclass
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)
    """By the names of the counts of `Ingested`."""
    formats: Counter[str] = field(default_factory=Counter)
    qualified_ids: list[str] = field(default_factory=list)
    rejects: list[Rejected] = field(default_factory=list)


class RowNumbers:
    """Gives equal rows of a file ids of their own, by counting them from the top of the file."""

    def __init__(self) -> None:
        self.files: set[str] = set()
        """Those with runs that have no id."""
        self._counted: list[pl.DataFrame] = []

    def number(self, states: pl.DataFrame) -> pl.DataFrame:
        made = states.filter("is_id_made").select("row_id", "file", "log_key")
        if made.is_empty():
            return states
        self.files.update(made["file"].unique())
        self._counted = [
            each.filter(pl.col("file").is_in(made["file"].unique().implode())) for each in self._counted
        ]
        self._counted.append(made)
        counted = pl.concat(self._counted).filter(pl.col("log_key").is_duplicated())
        repeats = (
            counted.with_columns(number=pl.col("row_id").cum_count().over("file", "log_key"))
            .filter(pl.col("number") > 1)
            .join(states.select("row_id", "run_id"), on="row_id")
            .select("row_id", run_id=pl.format("{}-{}", "run_id", "number"))
        )
        keys = pl.Series("log_key", map(log_key, repeats["run_id"]), pl.Int64)
        return states.update(repeats.with_columns(keys), on="row_id", maintain_order="left")


def commit_staged(
    store: Store,
    results: list[Staged],
    states: pl.DataFrame,
    sequence: int,
    bookmarks: Sequence[Bookmark],
    rejects: Sequence[tuple[str, Reject]],
) -> Outcome:
    """`states` are those of the results, with equal rows numbered. Unused staged files are removed."""
    everything, kept = list(results), set[str]()
    _check_present(store.location, results)

    def decide(change: Change) -> Outcome:
        snapshot = change.snapshot
        deleted = _deleted(snapshot, states, results)
        split, joined = join_traces(change, results, sequence, [run_id for run_id, _ in deleted])
        everything.extend(joined)
        is_partial = (pl.col("input_hash") == ANY_INPUT) & pl.col("log_key").is_in(list(split))
        candidates = pl.concat([states.filter(~is_partial), *(pl.DataFrame(each.states) for each in joined)])
        outcome = _add_runs(change, [*results, *joined], candidates, sequence, deleted)
        outcome.counts["unchanged"] += len(split.intersection(states["log_key"]) - set(candidates["log_key"]))
        # What a worker made of a part of a trace says nothing about the whole.
        found = [
            (file, reject)
            for each in results
            for file, reject in each.rejects
            if not (reject.run_id and log_key(reject.run_id) in split)
        ]
        gone = {run_id for run_id, _ in deleted}
        found += [*rejects, *(reject for each in joined for reject in each.rejects)]
        outcome.rejects = record_rejects(change, [each for each in found if each[1].run_id not in gone])
        marks = [msgspec.structs.asdict(each) | {"sequence": change.sequence} for each in bookmarks]
        change.append(BOOKMARKS, marks)
        kept.clear()
        kept.update(file.name for files in change.added.values() for file in files)
        return outcome

    outcome = store.write(decide)
    if unused := [path for path in _paths(everything) if path.partition("/")[2] not in kept]:
        with store.location.plain_errors("tidy"):
            store.location.remove(unused)
    return outcome


def _paths(results: list[Staged]) -> list[str]:
    pairs = [pair for each in results for pair in ((RUNS, each.runs), (FRAGMENTS, each.fragments))]
    return [f"{table.name}/{file.name}" for table, file in pairs if file]


def _check_present(location: Location, results: list[Staged]) -> None:
    if location.folder and not all((location.folder / path).exists() for path in _paths(results)):
        raise StorageError(
            f"The files that the workers wrote are not in {location}. "
            "A cluster needs a lake on S3, or on a disk that all its machines share. The lake is whole."
        )


def _deleted(snapshot: Snapshot, states: pl.DataFrame, results: list[Staged]) -> list[tuple[str, int | None]]:
    """Give the deleted runs that share an id, qualified or not, with anything that was read."""
    if not snapshot.files(DELETED_RUNS):
        return []
    others = [trace.run_id for each in results for trace in each.traces.values()]
    others += [reject.run_id for each in results for _, reject in each.rejects if reject.run_id]
    ids = pl.concat([states["run_id"], pl.Series(others, dtype=pl.String)]).to_frame("run_id")
    return [(row["run_id"], row["input_hash"]) for row in snapshot.rows("ingest/deleted", ids=ids.to_arrow())]


def _add_runs(
    change: Change,
    results: list[Staged],
    states: pl.DataFrame,
    sequence: int,
    deleted: list[tuple[str, int | None]],
) -> Outcome:
    stored = _stored_states(change.snapshot, states)
    claimed = {state.log_key for state, _ in stored} | {log_key(run_id) for run_id, _ in deleted}
    is_contested = pl.col("log_key").is_duplicated() | pl.col("log_key").is_in(list(claimed))
    fresh, contested = states.filter(~is_contested), states.filter(is_contested)
    ledger = Ledger(stored, deleted)
    for row in contested.iter_rows():
        ledger.feed(State(*row))
    changed = [
        known
        for known in ledger.runs.values()
        if not known.stored or known.current.state_hash != known.stored.state_hash
    ]
    won = pl.concat([fresh, _frame([known.current for known in changed], states.schema)])
    replaced = [known.stored.row_id for known in changed if known.stored]
    # Rules and grading take a higher sequence to mean a later run.
    is_in_order = won.is_empty() or _last_sequence(change.snapshot, sequence) < sequence <= change.sequence
    unwanted = []
    for each in results:
        if each.runs:
            staged = pl.DataFrame(each.states)
            ids = staged.join(contested, on="row_id", how="semi").select("row_id", "run_id").rows()
            # Even a replaced row may not hold a deleted run, or stand under the id of another.
            must_rewrite = not is_in_order or any(
                ledger.run_ids.get(row_id) != run_id for row_id, run_id in ids
            )
            unwanted += _add_file(
                change, each.runs, staged, won, sequence if is_in_order else change.sequence, must_rewrite
            )
    change.append(REPLACED_RUNS, pa.table({"row_id": pa.array(replaced + unwanted, pa.int64())}))

    outcome = Outcome(
        formats=Counter(dict(won["format"].value_counts().rows())), qualified_ids=ledger.qualified
    )
    new = won.filter(~pl.col("row_id").is_in([known.current.row_id for known in changed if known.stored]))
    outcome.counts.update(
        added=len(new),
        updated=len(replaced),
        unchanged=len(set(ledger.run_ids.values())) - len(changed),
        qualified=len(ledger.qualified),
        deleted=len(contested) - len(ledger.run_ids),
        assumed_times=int(new["is_time_assumed"].sum()),
    )
    outcome.counts.update(record_logged(change, results, fresh, ledger))
    return outcome


def _frame(states: list[State], schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame(list(map(msgspec.structs.astuple, states)), schema, orient="row")


def _stored_states(snapshot: Snapshot, states: pl.DataFrame) -> list[tuple[State, bool]]:
    if states.is_empty():
        return []
    # One narrow column shows that most ids are new, which spares reading the others.
    known = snapshot.query("ingest/known_keys", wanted=states.select("log_key").to_arrow())
    if not len(known):
        return []
    found = pl.DataFrame(snapshot.query("ingest/states", wanted=known))
    return [(State(*row[:-1]), row[-1]) for row in found.iter_rows()]


def _last_sequence(snapshot: Snapshot, at_least: int) -> int:
    """Give the highest sequence of a stored run, or any lower number than `at_least` if it is lower."""
    if (bound := snapshot.commit.changed_in(RUNS.name)) < at_least:
        return bound
    return int(snapshot.rows("ingest/last_sequence")[0]["sequence"])


def _add_file(
    change: Change, file: DataFile, staged: pl.DataFrame, won: pl.DataFrame, sequence: int, must_rewrite: bool
) -> list[int]:
    """Add the rows of a file that won. If the file goes in as it is, give the ids of its other rows."""
    wanted = won.join(staged, on="row_id", how="semi")
    if wanted.is_empty():
        return []
    is_amended = not wanted.join(staged, on=["row_id", *_AMENDED], how="anti").is_empty()
    if not (must_rewrite or is_amended) and len(wanted) >= 0.9 * len(staged):
        change.add_files(RUNS, [file])
        return staged.join(wanted, on="row_id", how="anti")["row_id"].to_list()
    amended = wanted.select("row_id", *_AMENDED, sequence=pl.lit(sequence, pl.Int64)).to_arrow()

    def rewritten(rows: pa.Table) -> pa.Table:
        rows = rows.filter(pc.is_in(rows["row_id"], amended["row_id"]))
        values = amended.take(pc.index_in(rows["row_id"], amended["row_id"]))
        return pa.table(
            {name: (values if name in values.column_names else rows)[name] for name in rows.column_names}
        )

    location = change.snapshot.location
    change.swap_files(RUNS, (), stage_parts(location, RUNS, map(rewritten, read_parts(location, RUNS, file))))
    return []
