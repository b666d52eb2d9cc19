"""A campaign beside Inspect on a loopback mock, and how a report's opening time grows.

python -m benchmarks.campaigns [--tests 1000] [--only run|report]

Each test is one call to the target, one to an LLM grader, and three graders that need no model. Both tools
may have the same number of calls in flight. Inspect runs without its display and its live log.
"""

import argparse
import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import verdictlake
from benchmarks.harness import Usage, machine, print_table, run_command, scratch, timed, verdictlake_command
from benchmarks.peers import PEER_ENVIRONMENT, peer_python, peer_version
from pipelines.models.caller import MOST_AT_ONCE
from tests.support.provider import Provider, prompt_of, schema_of
from verdictlake.display import campaigns

ANSWER = "It runs on Linux and Windows."
FREE_GRADERS = ["string_content", "output_modality", "completion"]
_ROUNDS = 3


def answer(prompt: str) -> str:
    return ANSWER


def _reply(request: dict[str, Any]) -> str | None:
    return None if schema_of(request) else "It agrees.\nGRADE: C" if "GRADE" in prompt_of(request) else ANSWER


def _tests(count: int) -> list[dict[str, Any]]:
    expected = {"answer": ANSWER, "strings": ["Linux", "Windows"], "modality": "list"}
    return [{"id": n, "prompt": f"Where does collector {n} run?", "expected": expected} for n in range(count)]


def _write_lines(path: Path, rows: list[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def _ours(provider: Provider, count: int) -> Usage:
    folder, model = scratch("campaigns"), {"model": "openai/house-model", "api_base": provider.url}
    fields = {"name": "speed", "target": model, "grader_model": model, "graders": ["accuracy", *FREE_GRADERS]}
    _write_lines(folder / "tests.jsonl", _tests(count))
    file = _write_lines(folder / "campaign.yaml", [fields | {"tests": ["tests.jsonl"]}])
    environment = os.environ | {"OPENAI_API_KEY": "mock"}
    used = verdictlake_command("--lake", folder / "lake", "campaign", "run", file, "--json", env=environment)
    assert [row["scored"] for row in json.loads(used.stdout)["graders"]] == [count] * 4, used.stdout
    return used


def _inspect(provider: Provider, count: int) -> Usage:
    folder = scratch("campaigns")
    samples = [{"input": test["prompt"], "target": ANSWER} for test in _tests(count)]
    script, tests = Path(__file__).with_name("campaign_inspect.py"), _write_lines(folder / "t.jsonl", samples)
    # -P: this folder's statistics.py must not hide the standard library's.
    command = [peer_python("inspect"), "-P", script, tests, provider.url, folder / "logs", MOST_AT_ONCE]
    used = run_command(*command, env=PEER_ENVIRONMENT | {"MOCK_API_KEY": "mock"})
    assert used.stdout.split() == [str(count)], used.stdout
    return used


def _seconds(run: Callable[[Provider, int], Usage], delay: float, count: int) -> float:
    with Provider(_reply, delay, keeps_requests=False) as provider:
        used = run(provider, count)
    assert provider.calls == 2 * count, provider.calls
    return used.seconds


def compare_with_inspect(count: int) -> None:
    """Give the medians of rounds in which the two take turns."""
    rows = []
    for delay in (0, 0.5):
        rounds = [[_seconds(run, delay, count) for run in (_ours, _inspect)] for _ in range(_ROUNDS)]
        ours, theirs = np.median(rounds, axis=0)
        each = ", ".join(f"{one / other:.2f}" for one, other in rounds)
        rows.append(
            [f"{delay * 1000:.0f} ms", f"{ours:.1f} s", f"{theirs:.1f} s", f"{ours / theirs:.2f}", each]
        )
    peer = f"Inspect {peer_version('inspect')}"
    print_table([f"{count:,} tests, replies in", "verdictlake", peer, "Ratio (target 0.5)", "By round"], rows)


def _open_report(path: str) -> None:
    """Do what the report's page does, with nothing remembered."""
    report = verdictlake.Lake(path).campaign("speed")
    campaigns.summary(report)
    campaigns.tests(report.tests(25), str)
    assert report.tags == []
    assert report.test_count


def time_reports() -> None:
    openings = {}
    for count in (100, 10_000):
        lake = verdictlake.Lake(scratch(f"report-{count}") / "lake")
        fields = {"name": "speed", "target": {"python": "benchmarks.campaigns:answer"}}
        lake.run_campaign(fields | {"graders": [*FREE_GRADERS, "duration"], "tests": _tests(count)})
        openings[count] = partial(_open_report, lake.path)
    # They take turns, so that a change in the machine's load falls on both.
    rounds = [{count: timed(job) for count, job in openings.items()} for _ in range(15)]
    seconds = {count: min(each[count] for each in rounds) for count in openings}
    rows = [[f"{n:,}", f"{each * 1000:.0f} ms", f"{each / seconds[100]:.2f}"] for n, each in seconds.items()]
    print_table(["Answers", "Opening the report", "Ratio (target 2)"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=1000)
    parser.add_argument("--only", choices=["run", "report"])
    options = parser.parse_args()
    print(machine(), end="\n\n")
    if options.only != "report":
        compare_with_inspect(options.tests)
    if options.only != "run":
        time_reports()


if __name__ == "__main__":
    main()
