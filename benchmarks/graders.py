"""How the graders that need no model fare on real runs: tau-bench's airline trajectories.

python -m benchmarks.graders [FILE] [--flagged]
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import stats

import verdictlake
from benchmarks.harness import print_table, scratch
from tests.support.paths import SHARED_DATA

AIRLINE = SHARED_DATA / "logs" / "trajectories" / "tau_airline_gpt4o.json"
_SCORES = """
    select mine.run_id, mine.judge, mine.score, reward.score = 1 as is_rewarded
    from verdicts as mine
    inner join verdicts as reward on reward.run_id = mine.run_id and reward.rubric = 'reward'
    where mine.rubric != 'reward'
    order by all
"""
_FLAGGED = (
    "select run_id, judge, reasoning from verdicts where score < 1 and rubric != 'reward' order by 2, 1"
)


def graded_lake(path: Path, folder: Path) -> verdictlake.Lake:
    lake = verdictlake.Lake(folder / "lake")
    names = lake.graders().filter(needs_model=False)["name"].to_list()
    judges = [{"name": name, "builtin": name} for name in names]
    lake.apply(
        {"judges": judges, "rules": [{"name": "all", "agents": "*", "judges": names, "sample_percent": 100}]}
    )
    lake.ingest(path)
    lake.grade()
    return lake


def auc(rewarded: np.ndarray, others: np.ndarray) -> float:
    """The chance that a rewarded run scores above another, with a tie counting as half."""
    return float(np.mean(np.sign(rewarded[:, None] - others[None, :])) + 1) / 2


def separation(rewarded: np.ndarray, others: np.ndarray) -> str:
    if min(len(rewarded), len(others)) < 5 or np.ptp([*rewarded, *others]) == 0:
        return "–"
    found = stats.bootstrap((rewarded, others), auc, method="percentile", vectorized=False, rng=1)
    return "{:.2f} ({:.2f} to {:.2f})".format(auc(rewarded, others), *found.confidence_interval)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=AIRLINE)
    parser.add_argument("--flagged", action="store_true", help="Also list each verdict under full marks.")
    options = parser.parse_args()
    lake = graded_lake(options.file, scratch("graders"))
    scores, rows = lake.sql(_SCORES), []
    runs = scores.unique("run_id")
    print(f"{len(runs)} runs, of which the benchmark rewarded {runs['is_rewarded'].sum()}.\n")
    for (grader,), its in scores.drop_nulls("score").sort("judge").group_by("judge", maintain_order=True):
        sides = [its.filter(is_rewarded=side)["score"].to_numpy() for side in (True, False)]
        flagged = [f"{(side < 1).sum()} of {len(side)}" for side in sides]
        means = [f"{side.mean():.2f}" if len(side) else "–" for side in sides]
        rows.append([f"`{grader}`", *means, *flagged, separation(*sides)])
    headings = [
        "Mean, rewarded",
        "Mean, others",
        "Flagged, rewarded",
        "Flagged, others",
        "AUC (95% interval)",
    ]
    print_table(["Grader", *headings], rows)
    if options.flagged:
        for run_id, grader, reasoning in lake.sql(_FLAGGED).rows():
            print(f"{grader} {run_id}: {reasoning}")


if __name__ == "__main__":
    main()
