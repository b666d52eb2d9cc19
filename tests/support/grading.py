"""Short ways to set up a lake for grading, and to look at what came of it."""

import re
import time
from collections import Counter

from tests.support.provider import prompt_of
from tests.support.rows import a_run, store_runs

PRICE = {"input": 5, "output": 50}
"""The scripted provider's usual reply then costs 0.01."""


def a_rule(*judges, **fields):
    return {"name": "all", "agents": "*", "judges": list(judges), "sample_percent": 100} | fields


def set_up(lake, *judges, runs=0, **rule):
    lake.apply({"judges": list(judges), "rules": [a_rule(*(judge["name"] for judge in judges), **rule)]})
    return add_runs(lake, runs)


def add_runs(lake, count, prefix="r", **fields):
    runs = [
        a_run(**{"run_id": f"{prefix}{n}", "input": f"Question {prefix}{n}?"} | fields) for n in range(count)
    ]
    return store_runs(lake, runs) if runs else []


def column(lake, query):
    return lake.sql(query).to_series().to_list()


def one(lake, query):
    return lake.sql(query).row(0, named=True)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.005)


def asked_runs(provider):
    """Count the provider's requests by run."""
    return Counter(re.search(r"Question (\w+)\?", prompt_of(request))[1] for request in provider.requests[:])


def assert_graded_once(lake, count):
    states = lake.sql("select status, count(*), count(distinct run_id) from gradings group by all")
    assert states.rows() == [("completed", count, count)]
    assert lake.sql("select count(*), min(score) from verdicts").row(0) == (count, 1)
