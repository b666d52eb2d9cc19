import json
from itertools import count

import pytest


@pytest.fixture
def write(tmp_path):
    """Write records as a new JSON Lines file."""
    numbers = count()

    def write_lines(records):
        path = tmp_path / f"log-{next(numbers)}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return write_lines


@pytest.fixture
def runs(lake):
    """Give the lake's runs in order of time, with their JSON decoded and their tool calls under `calls`."""

    def current():
        found = lake.sql("from runs order by started_at, run_id").to_dicts()
        for run in found:
            run.update(
                {key: json.loads(run[key] or "{}") for key in ("context", "expected", "outcome", "steps")}
            )
            tools = [step for step in run["steps"] if step["kind"] == "tool"]
            run["calls"] = [(step["name"], step.get("input"), step.get("output")) for step in tools]
        return found

    return current


@pytest.fixture
def read(lake, write, runs):
    """Ingest records, none of which may be rejected, and give the lake's runs."""

    def ingest(*records):
        done = lake.ingest(write(records))
        assert not done.rejected, done.rejects
        return runs()

    return ingest
