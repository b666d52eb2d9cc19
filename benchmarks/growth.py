"""Times every command and Python call on a lake of ten million verdicts, and on one a tenth of the size."""

import itertools
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.figures import overview
from benchmarks.harness import best_of, print_table, scratch, verdictlake_command
from benchmarks.lakes import AGENTS, kept_lake, last_day
from benchmarks.logs import write_own
from verdictlake import Lake

AGENT, RUBRIC = AGENTS[0], "accuracy"


def calls(lake: Lake) -> dict[str, Callable[[], object]]:
    end = last_day(lake)
    ids = itertools.cycle(lake.sql("select run_id from runs using sample 5 rows")["run_id"])
    return {
        "Overview, 30 days": lambda: overview(lake.slice(end=end)),
        "Overview, 90 days": lambda: overview(lake.slice("90d", end)),
        "Open one run": lambda: lake.eval(next(ids)),
        "A page of runs": lambda: lake.runs(lake.slice(end=end), offset=100),
        "Search the window's runs": lambda: lake.runs(lake.slice(end=end), search="Osaka"),
        "Worst runs of an agent": lambda: lake.agent(AGENT).worst(RUBRIC),
        "Explain": lambda: lake.slice(end=end, agent=AGENT, rubric=RUBRIC).explain(),
        "Spend": lambda: lake.spend(end=end),
    }


def commands(lake: Lake, folder: Path) -> Iterator[tuple[object, ...]]:
    window, (run, doomed) = ("--end", last_day(lake)), lake.sql("select run_id from runs limit 2")["run_id"]
    write_own(folder / "new.jsonl", 1_000)
    (folder / "scores.csv").write_text(f"run_id,judge,rubric,score\n{run},other,style,1\n")
    yield "report", *window
    yield "explain", *window, "--agent", AGENT, "--rubric", RUBRIC
    yield "calibrate", *window
    yield "spend", *window
    yield "why", run
    yield "sql", "select agent, rubric, avg(score) from verdicts group by all"
    yield "delete", "--run", doomed, "--yes"
    yield ("grade",)  # The first job on a lake looks at every run.
    yield "import-scores", folder / "scores.csv"
    yield "ingest", folder / "new.jsonl"
    yield ("compact",)


def measure(runs: int) -> dict[str, tuple[float, str]]:
    folder = scratch("growth")
    lake = Lake(shutil.copytree(kept_lake(runs).path, folder / "lake", copy_function=os.link))
    results = {name: (best_of(call), "") for name, call in calls(lake).items()}
    for command in commands(lake, folder):
        usage = verdictlake_command(*command, "--lake", lake.path)
        results[f"`{command[0]}`"] = usage.seconds, f"{usage.peak_mb:,.0f} MB"
    return results


def main() -> None:
    small, large = measure(100_000), measure(1_000_000)
    print_table(
        ["Job", "A million verdicts", "Ten million", "Growth", "Peak memory at ten million"],
        (
            [job, f"{small[job][0]:.2f} s", f"{seconds:.2f} s", f"{seconds / small[job][0]:.1f}×", memory]
            for job, (seconds, memory) in large.items()
        ),
    )


if __name__ == "__main__":
    main()
