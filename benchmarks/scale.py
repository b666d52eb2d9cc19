"""Compares a lake with Phoenix and MLflow, and writes the result into `docs/speed.md`.

The first run builds three lakes and installs the peers, which takes about a quarter of an hour.
"""

import re
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.figures import overview
from benchmarks.harness import best_of, machine, markdown_table, scratch, timed, verdictlake_command
from benchmarks.lakes import kept_lake, last_day
from benchmarks.logs import write_otlp
from benchmarks.peer_stores import otlp_intake, serving_scores
from benchmarks.peers import peer_version
from verdictlake import Lake

PEERS = ("phoenix", "mlflow")
PAGE = Path(__file__).parents[1] / "docs" / "speed.md"
OUR_RUNS, PEERS_RUNS = 100_000, 1_000


def series_times(lake: Lake) -> list[float]:
    """Time one daily series in each tool, and see that they all give the same means."""
    end = last_day(lake)
    window, ours = lake.slice(end=end).window, lake.slice(end=end).daily()["mean"].sort()
    times = [best_of(lambda: lake.slice(end=end).daily(), 5)]
    scores = lake.sql("select run_id, started_at, rubric, score from verdicts where score is not null")
    for peer in PEERS:
        with serving_scores(peer, scores) as series:
            np.testing.assert_allclose(sorted(series(window.start, window.stop)), ours)
            times.append(best_of(lambda series=series: series(window.start, window.stop), 5))
    return times


def intake_rows() -> list[list[str]]:
    folder = scratch("scale-otlp")
    write_otlp(folder / "ours.jsonl", OUR_RUNS)
    write_otlp(folder / "peers.jsonl", PEERS_RUNS)
    rate = OUR_RUNS / verdictlake_command("ingest", folder / "ours.jsonl", "--lake", folder / "lake").seconds
    size = sum(file.stat().st_size for file in (folder / "lake").rglob("*.*")) / OUR_RUNS
    peers = [otlp_intake(peer, folder / "peers.jsonl", PEERS_RUNS) for peer in PEERS]
    rates = [peer.runs_per_second for peer in peers]
    sizes = [size, *(peer.bytes_per_run for peer in peers)]
    return [
        [
            "OTLP ingest, runs a second",
            *(f"{each:,.0f}" for each in (rate, *rates)),
            f"{rate / max(rates):.0f}×",
        ],
        ["Disk a run, KB", *(f"{each / 1000:.1f}" for each in sizes), f"{min(sizes[1:]) / size:.1f}×"],
    ]


def time_row(job: str, seconds: list[float]) -> list[str]:
    return [job, *(f"{each:.3f} s" for each in seconds), f"{min(seconds[1:]) / seconds[0]:.1f}×"]


def main() -> None:
    dense, year, large = kept_lake(100_000, days=29), kept_lake(100_000), kept_lake(1_000_000)
    in_window, last_day_of_dense, end = series_times(dense), last_day(dense), last_day(large)
    in_paris = best_of(lambda: dense.slice(end=last_day_of_dense, tz="Europe/Paris").daily(), 5)
    first = timed(lambda: overview(Lake(large.path).slice(end=end)))
    again = best_of(lambda: overview(large.slice(end=end)), 5)
    rows = [
        time_row("30-day daily series, a million scores in the window", in_window),
        time_row("The same in Paris time; peers in UTC", [in_paris, *in_window[1:]]),
        time_row("In UTC, a million scores over a year", series_times(year)),
        time_row("Whole Overview at ten million over a year; peers as in row 1", [again, *in_window[1:]]),
        time_row("The same, on first opening the lake", [first, *in_window[1:]]),
        *intake_rows(),
    ]
    tools = [f"Phoenix {peer_version('phoenix')}", f"MLflow {peer_version('mlflow')}"]
    table = markdown_table(["Job", "verdictlake", *tools, "Against the better peer"], rows)
    result = f"{table}\n\n{machine()}, DuckDB {version('duckdb')}, Polars {pl.__version__}."
    print(result)
    block = re.compile(r"(?<=<!-- benchmarks.scale -->\n).*?(?=<!-- end -->)", re.DOTALL)
    PAGE.write_text(block.sub(lambda _: f"{result}\n", PAGE.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main()
