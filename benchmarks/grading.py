"""Grading speed and prompt size, beside Phoenix evals, DeepEval and Inspect, against one mock on loopback.

A peer is timed for its grading call alone, warmed up, at the best of several concurrencies. `verdictlake
grade` is timed at its defaults, from its first request until it has stored every result and exited.
Prompt sizes count the messages' text, and no tool's reply schema. The runs are synthetic.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import httpx

from benchmarks.harness import machine, print_table, scratch, verdictlake_command
from benchmarks.lakes import kept_lake
from benchmarks.peer_judges import MODEL
from benchmarks.peers import PEER_ENVIRONMENT, peer_python, peer_version
from verdictlake import Lake
from verdictlake.samples.traffic import sample_runs

PEERS = ("phoenix", "deepeval", "inspect")
CRITERIA = {
    "correct": "The answer agrees with the tool results.",
    "complete": "Every part of the question is answered.",
    "clear": "The answer is easy to follow.",
}
BUILT_IN = ("string_content", "tool_selection", "numeric_invariant", "trajectory", "completion")
ENVIRONMENT = PEER_ENVIRONMENT | {"OPENAI_API_KEY": "not-needed"}

_CONCURRENCIES = (16, 64, 256)
_PEER_SECONDS = 5
_INSTANT_RUNS = 6_000
_SLOW_RUNS = 600
_HOPELESS_RATE = 8
_BUILT_IN_RUNS = 40_000

Figures = dict[str, float]
"""`three` and `one`: runs a second with so many criteria. `slow`: with one, at 500 ms. `chars`: for three."""
Trial = Callable[[str, int, int, int | None], float]
"""Takes the mock's address, the numbers of runs and criteria and a concurrency, and gives seconds."""


@contextmanager
def mock(delay: float) -> Iterator[str]:
    # A peer that sends no schema finds its own form of a verdict in this.
    text = json.dumps({"score": 10, "reason": "It holds. GRADE: C"})
    command = [sys.executable, "-m", "tests.support.provider", "--delay", str(delay), "--text", text]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def counts(url: str) -> Any:
    """Give what the mock has seen since it was last asked."""
    return httpx.get(url.removesuffix("/v1") + "/counts").json()


def a_run(number: int) -> dict[str, str]:
    """Give about 3 KB of text."""
    charges = [
        f"On 2026-11-{day:02} the account {number} was charged {day * 3}.50 for the storage plan, by card."
        for day in range(1, 31)
    ]
    return {
        "input": f"Why is the November bill of account {number} higher than October's?",
        "steps": " ".join(charges),
        "output": " ".join(["The storage plan is now charged daily.", *charges[:5]]),
    }


def ours(url: str, count: int, criteria: int, model: str = MODEL) -> tuple[float, float, float]:
    """Give runs a second, prompt characters a run, and the seconds before the first request."""
    folder = scratch("grading")
    lake = Lake(folder / "lake")
    wanted = [{"name": name, "description": text, "max_points": 10} for name, text in CRITERIA.items()]
    judge = {"name": "quality", "model": f"openai/{model}", "api_base": url}
    rubrics = [{"name": "quality", "criteria": wanted[:criteria]}]
    _apply(lake, [judge | {"rubrics": rubrics}])
    runs = (
        run | {"steps": [{"kind": "tool", "name": "get_charges", "output": run["steps"]}]}
        for run in map(a_run, range(count))
    )
    _ingest(lake, folder, runs)
    counts(url)
    start = time.time()
    usage = verdictlake_command("grade", "--lake", lake.path, "--json", env=ENVIRONMENT)
    end, seen = time.time(), counts(url)
    assert json.loads(usage.stdout)["completed"] == seen["calls"] == count, usage.stdout
    return count / (end - seen["first_call_at"]), seen["prompt_chars"] / count, seen["first_call_at"] - start


@contextmanager
def peer_trials(name: str) -> Iterator[Trial]:
    folder, script = scratch(f"grading-{name}"), Path(__file__).with_name("peer_judges.py")
    # -P keeps this folder's modules from hiding the standard library's.
    command: list[str | Path] = [peer_python(name), "-P", script, name]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        (log := folder / "log").open("w") as stderr,
        subprocess.Popen(command, stderr=stderr, cwd=folder, env=ENVIRONMENT, **pipes) as peer,
    ):

        def trial(url: str, count: int, criteria: int, concurrency: int | None) -> float:
            assert peer.stdin and peer.stdout
            asked = {"url": url, "runs": list(map(a_run, range(count))), "concurrency": concurrency}
            asked["criteria"] = dict(islice(CRITERIA.items(), criteria))
            print(json.dumps(asked), file=peer.stdin, flush=True)
            if not (seconds := peer.stdout.readline()):
                raise RuntimeError(f"{name} failed:\n{log.read_text()[-3000:]}")
            return float(seconds)

        yield trial


def peer_figures(name: str, instant: str, slow: str) -> tuple[Figures, int]:
    """Give the figures, and the best concurrency. A slower peer gets fewer runs, to bound the time."""
    with peer_trials(name) as trial:
        trial(instant, 1, 1, 1)
        fixed = trial(instant, 1, 1, 1)

        def speed(count: int, criteria: int, concurrency: int) -> float:
            """Leave out what any job takes, such as a last poll: a long job would not notice it."""
            seconds = trial(instant, count, criteria, concurrency)
            return count / max(seconds - fixed, seconds / 2)

        rate, best = max((speed(256, 1, each), each) for each in _CONCURRENCIES)
        count = round(rate * _PEER_SECONDS)
        one = max(rate, speed(count, 1, best))
        counts(instant)
        three = speed(count // 3, 3, best)
        chars = counts(instant)["prompt_chars"] / (count // 3)
        if (at_defaults := 40 / trial(slow, 40, 1, None)) > _HOPELESS_RATE:
            at_defaults = max(at_defaults, _SLOW_RUNS / trial(slow, _SLOW_RUNS, 1, None))
    return {"three": three, "one": one, "listed": one, "slow": at_defaults, "chars": chars}, best


def model_judges(peers: list[str]) -> None:
    with mock(0) as instant, mock(0.5) as slow:
        three, chars, start_up = ours(instant, _INSTANT_RUNS, 3)
        own = {"three": three, "chars": chars, "one": ours(instant, _INSTANT_RUNS, 1)[0]}
        own["slow"] = ours(slow, _SLOW_RUNS, 1)[0]
        # litellm does more work for a model that it knows. To the peers, every name costs the same.
        own["listed"] = ours(instant, _INSTANT_RUNS, 1, "gpt-6-luna")[0]
        others = {name: peer_figures(name, instant, slow) for name in peers}
    rows = []
    for key, measure, target in [
        ("three", "Runs a second, three criteria, instant replies", "2 or more"),
        ("one", "Runs a second, one criterion, instant replies", "1 or more"),
        ("listed", "The same, with ours on a model in litellm's list", "1 or more"),
        ("slow", "Runs a second, one criterion, default settings, 500 ms replies", "2 or more"),
        ("chars", "Prompt characters, three criteria, a 3 KB run", "0.5 or less"),
    ]:
        theirs = [figures[key] for figures, _ in others.values()]
        ratio = f"{own[key] / (min if key == 'chars' else max)(theirs):.2f}" if theirs else ""
        rows.append([measure, *(f"{each:,.0f}" for each in (own[key], *theirs)), ratio, target])
    names = [f"{name} {peer_version(name)}, best at {best}" for name, (_, best) in others.items()]
    print_table(["", "verdictlake", *names, "To the best peer", "Target"], rows)
    print(f"verdictlake sent its first request after {start_up:.1f} s.\n")


def built_in_graders() -> None:
    folder = scratch("grading")
    lake = Lake(folder / "lake")
    samples = [run for run in sample_runs() if "status" not in run and "arm" not in run]
    _ingest(lake, folder, (run | {"run_id": str(n)} for n, run in zip(range(_BUILT_IN_RUNS), cycle(samples))))
    _apply(lake, [{"name": name, "builtin": name} for name in BUILT_IN])
    usage = verdictlake_command("grade", "--lake", lake.path, "--json")
    assert json.loads(usage.stdout)["completed"] == _BUILT_IN_RUNS * len(BUILT_IN), usage.stdout
    measure = f"{len(BUILT_IN)} built-in graders on each of {_BUILT_IN_RUNS:,} runs, the whole command"
    print_table(
        ["", "Runs a second", "Target"],
        [[measure, f"{_BUILT_IN_RUNS / usage.seconds:,.0f}", "2,000 or more"]],
    )


def nothing_due(runs: int) -> None:
    path = kept_lake(runs).path
    verdictlake_command("grade", "--lake", path)  # The first job on a lake looks at all of it.
    seconds = {
        command: min(verdictlake_command(command, "--lake", path).seconds for _ in range(3))
        for command in ("grade", "report")
    }
    row = [*seconds.values(), seconds["grade"] / seconds["report"]]
    print_table(
        ["", "grade, s", "report, s", "Ratio", "Target"],
        [[f"Nothing due, {runs:,} runs", *(f"{each:.2f}" for each in row), "2 or less"]],
    )


def _apply(lake: Lake, judges: list[dict[str, Any]]) -> None:
    rule = {"name": "all", "agents": "*", "judges": [each["name"] for each in judges], "sample_percent": 100}
    lake.apply({"judges": judges, "rules": [rule]})


def _ingest(lake: Lake, folder: Path, runs: Iterator[dict[str, Any]]) -> None:
    (log := folder / "billing.jsonl").write_text("".join(json.dumps(run, default=str) + "\n" for run in runs))
    lake.ingest(log)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["judges", "built-in", "nothing-due"])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--runs", type=int, default=100_000, help="in the lake with nothing due")
    options = parser.parse_args()
    print(machine(), end="\n\n")
    if options.only in (None, "judges"):
        model_judges(options.peers)
    if options.only in (None, "built-in"):
        built_in_graders()
    if options.only in (None, "nothing-due"):
        nothing_due(options.runs)
