"""Joins the fragments of traces that no one worker saw whole."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.ingest.staging import Contents, Staged, stage_contents
from pipelines.run_rows import log_key
from warehouse.change import Change
from warehouse.files import DataFile, stage_parts
from warehouse.location import Location
from warehouse.tables.runs import FRAGMENTS

_TRACES_AT_ONCE = 20_000


def join_traces(
    change: Change, results: Sequence[Staged], sequence: int, deleted: Sequence[str]
) -> tuple[set[int], list[Staged]]:
    """Add the new fragments. Give the keys of the split traces, and the runs of those that gained a part."""
    staged = [each for each in results if each.fragments]
    if not staged:
        return set(), []
    snapshot = change.snapshot
    files = {each.fragments.name: each.fragments for each in staged if each.fragments}
    read = pl.concat(
        pl.DataFrame(each.fragment_keys).with_row_index("row").with_columns(file=pl.lit(name))
        for name, each in zip(files, staged, strict=True)
    )
    stored = _stored_keys(change, read)
    is_deleted = pl.col("log_key").is_in([log_key(run_id) for run_id in deleted])
    new = read.filter(pl.col("part_hash").is_first_distinct(), ~is_deleted).join(
        stored, on="part_hash", how="anti"
    )
    for name, file in files.items():
        _add_fragments(change, file, new.filter(file=name)["row"])
    spread = read.filter(~is_deleted, pl.col("file").n_unique().over("log_key") > 1)
    split = set(spread["log_key"]) | set(stored["log_key"])
    gained = sorted(split.intersection(new["log_key"]))
    places, files = pl.concat([stored, new], how="diagonal_relaxed"), files | snapshot.files(FRAGMENTS)
    traces = {key: trace for each in staged for key, trace in each.traces.items()}
    joined = []
    for start in range(0, len(gained), _TRACES_AT_ONCE):
        wanted = places.filter(pl.col("log_key").is_in(gained[start : start + _TRACES_AT_ONCE]))
        rows = pa.concat_tables(
            rows
            for (name,), each in wanted.group_by("file")
            for rows in _take(snapshot.location, files[name], each["row"])
        )
        payloads: dict[int, dict[str, bytes]] = defaultdict(dict)
        for row in rows.sort_by([("sequence", "ascending"), ("position", "ascending")]).to_pylist():
            if row["format"] == traces[row["log_key"]].format:
                payloads[row["log_key"]][row["key"]] = row["payload"]
        contents = Contents()
        for key, parts in payloads.items():
            contents.assemble(traces[key], list(parts.values()))
        joined.append(stage_contents(contents, snapshot.location, sequence))
    return split, joined


def _stored_keys(change: Change, read: pl.DataFrame) -> pl.DataFrame:
    if not (files := change.snapshot.files(FRAGMENTS)):
        return read.clear()
    found = change.snapshot.sql(
        "select log_key, part_hash, file_row_number as row, parse_filename(filename) as file "
        f"from {change.snapshot.scan(FRAGMENTS, files.values())} semi join wanted using (log_key)",
        wanted=read.select("log_key").unique().to_arrow(),
    )
    return pl.DataFrame(found)


def _add_fragments(change: Change, file: DataFile, rows: pl.Series) -> None:
    location = change.snapshot.location
    if len(rows) == file.rows:
        change.add_files(FRAGMENTS, [file])
    elif len(rows):
        change.swap_files(FRAGMENTS, (), stage_parts(location, FRAGMENTS, _take(location, file, rows)))


def _take(location: Location, file: DataFile, rows: pl.Series) -> Iterator[pa.Table]:
    """Give some rows of a file, decoding only the row groups that hold them."""
    with location.plain_errors("read"):
        parquet = pq.ParquetFile(pa.BufferReader(location.read(f"{FRAGMENTS.name}/{file.name}")))
    start = 0
    for group in range(parquet.num_row_groups):
        end = start + parquet.metadata.row_group(group).num_rows
        if len(inside := rows.filter(rows.is_between(start, end, closed="left"))):
            yield parquet.read_row_group(group).take((inside.sort() - start).to_arrow())
        start = end
