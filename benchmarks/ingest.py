"""Times `verdictlake ingest` against a bare DuckDB copy, and checks how its cost grows.

python -m benchmarks.ingest [--runs 100000] [--only copy,formats,unchanged,growth,small-files]
"""

import argparse
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import msgspec
import polars as pl

import verdictlake
from benchmarks.harness import (
    Usage,
    best_of,
    machine,
    print_table,
    run_command,
    scratch,
    timed,
    verdictlake_command,
)
from benchmarks.logs import varied_runs, write_otlp, write_own

Row = tuple[str, str, str]

_COPY = (
    "import duckdb, sys; "
    """duckdb.execute(f"copy (from read_json('{sys.argv[1]}')) to '{sys.argv[2]}' (format parquet)")"""
)


def ingest(source: Path, lake: Path, expected: int) -> Usage:
    usage = verdictlake_command("ingest", source, "--lake", lake, "--json")
    result = msgspec.json.decode(usage.stdout)
    if (result["added"], result["rejected"]) != (expected, 0):
        raise RuntimeError(f"{source} should add {expected} runs: {result}")
    return usage


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def against_a_copy(folder: Path, runs: int) -> Iterator[Row]:
    for name, write in (("Own format", write_own), ("OTLP", write_otlp)):
        file, lake = write(folder / "runs.jsonl", runs), folder / name
        copy = run_command(sys.executable, "-c", _COPY, file, folder / "copy.parquet")
        ours = ingest(file, lake, runs)
        yield (
            f"{name}, {file.stat().st_size / 1e6:,.0f} MB",
            f"{ours.seconds / copy.seconds:.1f}x the copy: {ours.seconds:.1f} s against "
            f"{copy.seconds:.1f} s, {runs / ours.seconds:,.0f} runs/s",
            "at most 3x",
        )
        yield f"{name}, CPU", f"{ours.cpu_seconds:.1f} s against {copy.cpu_seconds:.1f} s", ""
        yield f"{name}, peak memory", f"{ours.peak_mb:,.0f} MB with the workers", "under 2 GB"
        yield f"{name}, disk", f"{size_of(lake) / runs / 1000:.2f} KB a run", "a quarter of Phoenix's"
        shutil.rmtree(lake)


def other_containers(folder: Path, runs: int) -> Iterator[Row]:
    """`benchmarks.formats` does the same for other tools' logs."""
    runs = min(runs, 20_000)
    nested = list(varied_runs(runs))
    encode = msgspec.json.encode
    flat = pl.DataFrame(
        [run | {name: encode(run[name]).decode() for name in ("context", "steps")} for run in nested],
        infer_schema_length=None,
    )
    writers: dict[str, Callable[[Path], object]] = {
        "OTLP": partial(write_otlp, count=runs),
        "JSON array": lambda path: path.write_bytes(encode(nested)),
        "CSV": flat.write_csv,
        "Parquet": partial(flat.write_parquet, compression="uncompressed"),
    }
    speeds = {}
    for name, write in writers.items():
        write(file := folder / name)
        speeds[name] = file.stat().st_size / 1e6 / ingest(file, folder / f"{name} lake", runs).seconds
    otlp = speeds.pop("OTLP")
    for name, speed in speeds.items():
        yield name, f"{otlp / speed:.1f}x slower than OTLP: {speed:.0f} against {otlp:.0f} MB/s", "at most 5x"


def unchanged_folder(folder: Path, runs: int) -> Iterator[Row]:
    seconds = []
    for per_file in (1, max(runs // 100, 1)):
        (logs := folder / f"logs-{per_file}").mkdir()
        for number in range(100):
            write_own(logs / f"{number}.jsonl", per_file, first=number * per_file)
        ingest(logs, lake := folder / f"lake-{per_file}", 100 * per_file)
        seconds.append(best_of(partial(verdictlake.Lake(lake).ingest, logs)))
    yield (
        "100 unchanged files",
        f"{seconds[1] * 1000:.0f} ms for {runs:,} runs, {seconds[0] * 1000:.0f} ms for 100",
        "costs by files, not bytes",
    )


def growth(folder: Path, runs: int) -> Iterator[Row]:
    ingest(write_own(folder / "old.jsonl", runs), full := folder / "full", runs)
    files = [write_own(folder / f"new-{index}.jsonl", 1000, first=runs + 1000 * index) for index in range(10)]
    ways: dict[str, Callable[[Path, Path], float]] = {
        "command": lambda file, lake: ingest(file, lake, 1000).seconds,
        "Python": lambda file, lake: timed(lambda: verdictlake.Lake(lake).ingest(file)),
    }
    for name, way in ways.items():
        mine, files = files[:5], files[5:]
        empty = min(way(file, folder / f"empty-{file.stem}") for file in mine)
        filled = min(way(file, full) for file in mine)
        yield (
            f"1,000 runs into {runs:,}, {name}",
            f"{filled / empty:.2f}x an empty lake: {filled:.2f} s against {empty:.2f} s",
            "at most 2x",
        )


def small_files(folder: Path, runs: int) -> Iterator[Row]:
    count = min(runs, 10_000)
    (logs := folder / "logs").mkdir()
    for number, run in enumerate(varied_runs(count)):
        (logs / f"{number}.json").write_bytes(msgspec.json.encode(run))
    first, again = ingest(logs, lake := folder / "lake", count), ingest(logs, lake, 0)
    commits = verdictlake.Lake(lake).store.snapshot().commit.number
    yield (
        f"{count:,} one-run files",
        f"{commits} commit(s), {first.seconds:.1f} s; unchanged, {again.seconds:.1f} s",
        "a few commits",
    )


PARTS = {
    "copy": against_a_copy,
    "formats": other_containers,
    "unchanged": unchanged_folder,
    "growth": growth,
    "small-files": small_files,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--only", default=",".join(PARTS))
    arguments = parser.parse_args()
    rows: list[Row] = []
    for name in arguments.only.split(","):
        folder = scratch(f"ingest-{name}")
        try:
            rows += PARTS[name](folder, arguments.runs)
        finally:
            shutil.rmtree(folder)
    print(f"{arguments.runs:,} synthetic runs on {machine()}\n")
    print_table(["Case", "Measured", "Target"], rows)


if __name__ == "__main__":
    main()
