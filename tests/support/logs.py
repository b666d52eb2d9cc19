"""Small log files in the product's own format."""

import json
import os
import time


def run(number, **fields):
    return {
        "run_id": f"r{number}",
        "agent": "billing",
        "started_at": "2026-12-01T09:30:00Z",
        "input": f"Question {number}",
        "output": f"Answer {number}",
    } | fields


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(lines(records))
    return path


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def age(path, hours):
    """Make a file look last written this long ago."""
    then = time.time() - hours * 3600
    os.utime(path, (then, then))


def column(lake, name, view="runs"):
    return lake.sql(f"select {name} from {view} order by 1").to_series().to_list()
