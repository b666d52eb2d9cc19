"""Times the figures on a lake and one a tenth of its size: `python -m benchmarks.figures [--runs 100000]`."""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import numpy as np
import pyarrow as pa

from benchmarks.harness import best_of, machine, print_table, scratch
from benchmarks.lakes import AGENTS, kept_lake, last_day
from benchmarks.simulated import DAYS, runs_on, store
from verdictlake import Lake
from verdictlake.api.slice import Slice
from warehouse.figures import scan
from warehouse.figures.means import weights
from warehouse.snapshot import Snapshot

_REPEATS = 5
_PLAIN_MEANS = """
    select
        unnest(figure), sum(total * weight) / sum(n * weight) as mean, sum(n)::bigint as n,
        sum(failed)::bigint as failed, sum(not_applicable)::bigint as not_applicable,
        0.0::double as low, 1.0::double as high, 1.0::double as effective_n, 0.0::double as spread
    from weights group by figure order by figure
"""


def overview(view: Slice) -> None:
    for figure in (view.tiles, view.daily, view.changes_by_day, view.movers, view.agents, view.evaluators):
        figure()


@contextmanager
def without_statistics() -> Iterator[None]:
    """Leave the same means and counts, but no variance, interval, test or note."""

    def plain_means(snapshot: Snapshot, cells: pa.Table, by: Sequence[str], _: None) -> pa.Table:
        return snapshot.sql(_PLAIN_MEANS, weights=weights(snapshot, cells, by))

    texts = dict.fromkeys(("agent", "rubric", "description"), pa.string())
    no_changes = pa.schema({"day": pa.date32(), **texts}).empty_table()
    with (
        patch.multiple(scan, means=plain_means, real_moves=lambda later, _: np.zeros(len(later.mean), bool)),
        patch.multiple(scan.Scan, overlaps=None, changes=no_changes),
    ):
        yield


def cpu_time(job: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        job()
        return time.process_time() - start

    return min(once() for _ in range(_REPEATS))


def jobs(lake: Lake) -> dict[str, Callable[[], object]]:
    view = partial(lake.slice, end=last_day(lake))
    busiest, quietest = AGENTS[0], AGENTS[-1]
    return {
        "Overview": lambda: overview(view()),
        "30-day daily series": lambda: view().daily(),
        "Best runs": lambda: lake.agent(busiest).best("accuracy"),
        "Worst runs, busiest agent": lambda: lake.agent(busiest).worst("accuracy"),
        "Worst runs, quietest agent": lambda: lake.agent(quietest).worst("accuracy"),
        "Explain, busiest agent": lambda: view(agent=busiest, rubric="accuracy").explain(),
    }


def doubly_judged(runs: int) -> Lake:
    """The hardest case for intervals: two judges scored every run on the same rubric."""
    lake, rng = Lake(scratch("doubly-judged") / "lake"), np.random.default_rng(0)
    each = runs // len(AGENTS)
    scores = partial(rng.random, each)
    store(
        lake,
        [
            runs_on(rng.integers(0, DAYS, each), agent, score=scores(), other_score=scores())
            for agent in AGENTS
        ],
    )
    return lake


def main(small: Lake, large: Lake, measure: Callable[[Callable[[], object]], float]) -> None:
    counts = [lake.sql("select count(*) from verdicts").item() for lake in (small, large)]
    times = [{name: measure(job) for name, job in jobs(lake).items()} for lake in (small, large)]
    print_table(
        ["Seconds", *(f"{count:,} verdicts" for count in counts), "Ratio"],
        (
            [name, f"{few:.3f}", f"{times[1][name]:.3f}", f"{times[1][name] / few:.1f}x"]
            for name, few in times[0].items()
        ),
    )
    # As many verdicts in the two windows as the small lake has in them.
    lakes = {
        "Small lake": small,
        "Large lake": large,
        "Two judges on every run": doubly_judged(counts[0] // 12),
    }
    rows = []
    for name, lake in lakes.items():
        job = jobs(lake)["Overview"]
        full = measure(job)
        with without_statistics():
            plain = measure(job)
        rows.append([name, f"{plain:.3f}", f"{full:.3f}", f"{full / plain:.2f}x"])
    print_table(["Overview, seconds", "Without statistics", "With", "Ratio"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=1_000_000, help="in the large lake, with ten verdicts each"
    )
    parser.add_argument(
        "--lakes", nargs=2, metavar=("SMALL", "LARGE"), help="use lakes that are built already"
    )
    parser.add_argument("--cpu", action="store_true", help="measure CPU time, for a busy machine")
    arguments = parser.parse_args()
    sizes = (arguments.runs // 10, arguments.runs)
    print(machine(), end="\n\n")
    main(
        *(map(Lake, arguments.lakes) if arguments.lakes else map(kept_lake, sizes)),
        cpu_time if arguments.cpu else partial(best_of, repeats=_REPEATS),
    )
