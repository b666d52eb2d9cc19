"""Targets for the tests, and short ways to state a campaign."""

import os
import time
from pathlib import Path

import yaml


def echo(prompt):
    print("A target may print.")
    return prompt


def wrong_when_hard(prompt):
    return "No idea." if "hard" in prompt else prompt


def fails_when_hard(prompt):
    if "hard" in prompt:
        raise RuntimeError("Too hard.")
    return prompt


def hangs_when_hard(prompt):
    time.sleep(600 * ("hard" in prompt))
    return prompt


async def in_parts(prompt):
    for word in prompt.split():
        yield f"{word} "


def looks_up(prompt, tools):
    return f"Found {tools.call('get_charges', account=7)}"


def process_id(prompt):
    return f"{prompt} from {os.getpid()}"


def held(prompt, context):
    """Note each request in a folder, and hold a hard one until the file `go` is there."""
    if "folder" not in context:
        return prompt
    folder = Path(context["folder"])
    with (folder / "asked").open("a") as asked:
        asked.write(f"{prompt}\n")
    while "hard" in prompt and not (folder / "go").exists():
        time.sleep(0.05)
    return prompt


def target(function, **fields):
    return {"name": function, "python": f"agents:{function}", "folder": str(Path(__file__).parent)} | fields


def asking(*prompts, **fields):
    """Give tests that expect their own prompt back."""
    return [{"id": each, "prompt": each, "expected": {"strings": [each]}} | fields for each in prompts]


def campaign(*targets, tests=None, **fields):
    chosen = [target(each) if isinstance(each, str) else each for each in targets]
    tests = tests or asking("easy", "hard")
    return {"name": "trial", "targets": chosen, "graders": ["string_content"], "tests": tests} | fields


def saved(folder, fields):

    path = folder / "campaign.yaml"
    path.write_text(yaml.safe_dump(fields))
    return path


def model(provider, **fields):
    return {"model": "openai/house-model", "api_base": provider.url} | fields


def by_name(report):
    return {row["name"]: row for row in report.summary()["graders"]}


def wait_until(is_true, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_true():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)


def has_answers(lake, count):
    return lake.exists() and lake.campaigns()["answers"].to_list() == [count]
