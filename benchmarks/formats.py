"""Times `verdictlake ingest` on each log format against OTLP, with the same synthetic runs in each."""

import argparse
import shutil
from datetime import datetime
from pathlib import Path

import msgspec

import verdictlake
from benchmarks.harness import machine, print_table, scratch, verdictlake_command
from benchmarks.logs import varied_runs
from tests.support.log_shapes import SHAPES, Chat

TARGET = 5


def write_log(path: Path, shape: str, megabytes: float) -> int:
    """Write runs until the file is this large, and give their number."""
    with path.open("wb") as file:
        for count, run in enumerate(varied_runs(10**9), 1):
            tools = [(s["name"], s["input"], s["output"]) for s in run["steps"] if s["kind"] == "tool"]
            start = datetime.fromisoformat(run["started_at"])
            chat = Chat(run["run_id"], run["input"], run["output"], tools, start)
            file.write(msgspec.json.Encoder().encode_lines(SHAPES[shape](chat)))
            if file.tell() >= megabytes * 1e6:
                return count
    raise AssertionError("The runs ran out.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100, help="the size of each format's file")
    parser.add_argument("--only", default="", help="besides OTLP, only formats whose name has this in it")
    options = parser.parse_args()
    rows, baseline = [], None
    for shape in [name for name in SHAPES if name == "otlp" or options.only in name]:
        folder = scratch("formats")
        count = write_log(log := folder / "log.jsonl", shape, options.megabytes)
        usage = verdictlake_command("--lake", folder / "lake", "ingest", log)
        stored = verdictlake.Lake(folder / "lake").sql("select count(*) from runs").item()
        if stored != count:
            raise RuntimeError(f"{shape}: {count} runs were written, but {stored} were read.")
        speed = log.stat().st_size / 1e6 / usage.seconds
        baseline = baseline or speed
        slowdown = baseline / speed
        is_met = "yes" if slowdown <= TARGET else "NO"
        figures = (f"{speed:.1f}", f"{count / usage.seconds:,.0f}", f"{usage.cpu_seconds:.1f}")
        rows.append((shape, f"{count:,}", *figures, f"{usage.peak_mb:,.0f}", f"{slowdown:.2f}x", is_met))
        shutil.rmtree(folder)
    print(f"{options.megabytes:g} MB of each format, start-up included, on {machine()}.\n")
    headings = ("Format", "Runs", "MB/s", "Runs/s", "CPU s", "Peak MB", "Time per MB against OTLP")
    print_table((*headings, f"Within {TARGET}x"), rows)


if __name__ == "__main__":
    main()
