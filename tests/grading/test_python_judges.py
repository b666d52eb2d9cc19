import json
import sys

from tests.support.grading import add_runs, column, set_up

MODULE = """
import os, re, sys, time
import numpy as np
from verdictlake import Criterion, Measurement, NotApplicable

RETURNS = {
    "score": lambda: 0.25,
    "flag": lambda: np.bool_(True),
    "rubrics": lambda: {"tone": [Criterion("kind", 2, 4, "", ["Because"])], "form": NotApplicable("None.")},
    "value": lambda: Measurement(7, "words"),
    "nan": lambda: float("nan"),
    "seven": lambda: 7,
    "none": lambda: None,
    "typo": lambda: Criterion("a", 1, 1, reasoning=5),
    "raises": lambda: 1 / 0,
    "exits": lambda: sys.exit(3),
    "crashes": lambda: os._exit(3),
    "hangs": lambda: re.match("(a+)+$", "a" * 60 + "b"),
}

def grade(run):
    print("noise")
    return RETURNS[run.input]()
"""


def test_a_function_that_misbehaves_fails_only_its_own_grading(lake, cli, tmp_path):
    (tmp_path / "my_judges.py").write_text(MODULE)
    set_up(lake, {"name": "house", "python": "my_judges:grade", "timeout": 3})
    causes = {
        "nan": "nan points", "seven": "7.0 points", "none": "None is no score", "typo": "reasoning",
        "raises": "ZeroDivisionError at my_judges.py:", "exits": "SystemExit", "crashes": "crashed",
        "hangs": "within 3 s",
    }  # fmt: skip
    for name in [*causes, "score", "flag", "rubrics", "value"]:
        add_runs(lake, 1, run_id=name, input=name)
    assert json.loads(cli("grade", "--json", exit_code=1).stdout)["completed"] == 4
    errors = dict(lake.sql("select run_id, error from gradings where status = 'failed'").rows())
    assert all(cause in errors[name] for name, cause in causes.items()), errors
    assert lake.sql("select rubric, score, value from verdicts order by run_id, rubric").rows() == [
        ("house", 1, None), ("form", None, None), ("tone", 0.5, None), ("house", 0.25, None),
        ("house", None, 7),
    ]  # fmt: skip


def test_a_function_that_cannot_be_loaded_leaves_its_runs_due_and_its_code_is_its_version(
    lake, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    set_up(lake, {"name": "house", "python": "later_judges:grade"}, runs=1)
    stopped = lake.grade()
    assert (stopped.held_back, stopped.failed) == (1, 0)
    assert "No module named 'later_judges'" in stopped.problems[0]
    for score in ("1", "0.5"):
        (tmp_path / "later_judges.py").write_text(f"async def grade(run): return {score}")
        assert lake.grade(run="r0").completed == 1
    assert len(set(column(lake, "select judge_version from gradings"))) == 2
    assert column(lake, "select score from verdicts") == [0.5]


def test_a_function_from_a_notebook_cell_can_be_a_judge(lake, monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "in_cell", lambda run: len(run.output) / 10, raising=False)
    add_runs(lake, 1)
    assert lake.try_judge({"name": "cell", "python": "__main__:in_cell"}).verdicts["score"].item() == 0.8
