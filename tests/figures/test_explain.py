import json
from datetime import UTC, date, datetime, timedelta

import pytest

from pipelines.run import Step
from tests.support.rows import a_run, a_verdict, add_verdicts, store_runs, store_verdicts
from verdictlake import VerdictlakeError

BEGAN = date(2026, 11, 28)


def fill(lake, story):
    """Store 20 runs a day for 14 days. `story(number, is_after)` gives points out of 10, and fields."""
    runs, verdicts = [], []
    for day in (BEGAN + timedelta(offset) for offset in range(-9, 5)):
        for number in range(20):
            points, fields = story(number, day >= BEGAN)
            rate = fields.pop("rate", 100)
            runs.append(a_run(datetime(day.year, day.month, day.day, 12, tzinfo=UTC), **fields))
            criteria = [
                {"name": "correct", "points": points, "max_points": 10},
                {"name": "complete", "points": 5, "max_points": 5},
                {"name": "cited", "points": None, "max_points": 5},
            ]
            if rate:
                verdicts.append(
                    a_verdict(runs[-1], (points + 5) / 15, criteria=criteria, sample_percent=rate)
                )
    store_runs(lake, runs)
    store_verdicts(lake, verdicts)
    return lake.explain("billing", "accuracy", window="7d", end="2026-12-02")


def named(found):
    return found.causes.select("field", "value", "kind").rows()


def test_a_group_that_got_worse_is_named_with_its_day_criterion_and_runs(lake, cli):
    def story(number, is_after):
        context = {"customer": {"tier": ["pro", "free", "team", "free"][number % 4]}, "shard": number % 5}
        return 1 if is_after and number % 4 == 0 else 10, {"context": context, "version": "v1"}

    found = fill(lake, story)
    assert named(found) == [("context.customer.tier", "pro", "got worse")]
    assert (found.began, found.previous_n, found.n, found.delta) == (BEGAN, 180, 100, -0.15)
    assert found.causes["explained"].item() == pytest.approx(-0.15)
    assert found.criteria.select("criterion", "explained").rows() == [("correct", -0.15), ("complete", 0)]
    assert found.examples["score"].to_list() == [0.4] * 5

    command = [
        "explain",
        "--agent",
        "billing",
        "--rubric",
        "accuracy",
        "--window",
        "7d",
        "--end",
        "2026-12-02",
    ]
    printed = cli(*command).stdout
    assert "fell from 1.00 to 0.85" in printed
    assert (
        '"pro" got worse: their mean went from 1.00 to 0.40, while the others went from 1.00 to 1.00'
        in printed
    )
    assert json.loads(cli(*command, "--json").stdout)["began"] == "2026-11-28"


def test_hard_runs_that_became_more_common_did_not_get_worse(lake):
    def story(number, is_after):
        is_hard = number < (10 if is_after else 2)
        return 2 if is_hard else 10, {
            "context": {"tags": ["any", "refund", "refund"] if is_hard else ["any"]}
        }

    found = fill(lake, story)
    assert named(found) == [("context.tags", "refund", "more common")]
    assert found.causes.select("previous_share", "share").row(0) == (0.1, 0.5)


def test_a_tool_that_is_called_no_more_is_named(lake):
    def story(number, is_after):
        is_skipped = is_after and number % 2
        return 0 if is_skipped else 10, {"steps": [] if is_skipped else [Step("tool", "get_charges")]}

    found = fill(lake, story)
    assert named(found) == [("tool", "get_charges", "less common")]
    assert "They score 1.00, against 0.33 for the others." in repr(found)
    assert max(found.examples["score"]) < 0.5


@pytest.mark.parametrize(("before", "after", "verb"), [(10, 6, "fell"), (6, 10, "rose")])
def test_a_version_that_took_over_on_the_day_is_named(lake, before, after, verb):
    found = fill(
        lake, lambda number, is_after: (after if is_after else before, {"version": f"v{1 + is_after}"})
    )
    assert named(found) == [("version", "v2", "new")]
    assert verb in found.summary
    assert "new since 2026-11-28" in repr(found)


def test_a_uniform_drop_has_no_cause(lake):
    def story(number, is_after):
        return 10 - 3 * (number % 2) - 3 * is_after, {"model": f"m{number % 2}"}

    found = fill(lake, story)
    assert (found.is_significant, found.began, named(found)) == (True, BEGAN, [])
    assert "No version, model, tool or context value stands out" in found.summary


def test_a_new_rule_for_hard_cases_is_no_move(lake):
    def story(number, is_after):
        if number < 10:
            return 10, {"rate": 10, "model": "easy"}
        return 0, {"rate": 100 if is_after else 10 * (number == 10), "model": "hard"}

    found = fill(lake, story)
    assert (found.is_significant, found.began, named(found)) == (False, None, [])
    assert "no change beyond noise" in found.summary


def test_what_cannot_be_explained_is_refused_with_advice(lake):
    add_verdicts(lake, [1.0, 0.0])
    with pytest.raises(VerdictlakeError, match="fewer than two days"):
        lake.explain("billing", "accuracy", end="2026-12-02")
    with pytest.raises(VerdictlakeError, match='Did you mean "accuracy"'):
        lake.explain("billing", "acuracy")
    with pytest.raises(VerdictlakeError, match="Name the agent"):
        lake.slice().explain()


@pytest.mark.parametrize("window", ["1d", "30d"])
def test_two_lone_scores_are_noise(lake, window):
    add_verdicts(lake, [1.0])
    add_verdicts(lake, [1.0], at="2026-12-02T12:00:00Z")
    assert not lake.explain("billing", "accuracy", window=window, end="2026-12-02").is_significant


def test_a_lone_criterion_is_not_offered_as_an_explanation(lake):
    for day in range(-3, 3):
        points = int(day < 0)
        criteria = [{"name": "correct", "points": points, "max_points": 1}]
        add_verdicts(lake, [float(points)] * 20, at=f"{BEGAN + timedelta(day)}T12:00:00Z", criteria=criteria)
    found = lake.explain("billing", "accuracy", window="7d", end="2026-12-02")
    assert (found.is_significant, found.criteria.height) == (True, 0)
