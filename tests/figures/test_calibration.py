import json
from datetime import UTC, datetime

import numpy as np
import pytest
import yaml

from benchmarks.statistics import estimates_from_draws
from tests.support.provider import Provider, Reply, marks, prompt_of
from tests.support.rows import a_run, a_verdict, add_verdicts, store_runs, store_verdicts
from verdictlake import VerdictlakeError
from warehouse.tables.people import HUMAN_GRADES


def add_stars(lake, runs, stars, **fields):
    fields = {"reviewer": "ada", "is_random": False, "graded_at": datetime.now(UTC)} | fields
    rows = [{"run_id": run.run_id, "stars": count, **fields} for run, count in zip(runs, stars, strict=True)]
    lake.store.write(lambda change: change.append(HUMAN_GRADES, rows))


def only(frame):
    (row,) = frame.to_dicts()
    return row


@pytest.fixture
def nq301(shared_data):
    rows = [
        json.loads(line) for line in (shared_data / "labelled/nq301/nq301.jsonl").read_text().splitlines()
    ]
    return [(row["gpt4_acceptable"], row["human_acceptable"]) for row in rows]


def test_gpt4_agrees_with_people_on_nq301_as_its_labels_say(lake, cli, nq301):
    runs = add_verdicts(lake, ["failed" if verdict is None else float(verdict) for verdict, _ in nq301])
    add_stars(lake, runs, [5 if label else 1 for _, label in nq301])
    row = only(lake.calibrate().people)
    assert (row["n"], round(row["agreement"] * row["n"]), round(row["kappa"], 2)) == (1487, 1261, 0.70)
    assert (round(row["kappa_low"], 2), round(row["kappa_high"], 2)) == (0.66, 0.73)
    assert "85% (83% to 87%)" in cli("calibrate").stdout


def test_sixty_labels_of_nq301_and_the_judge_beat_the_labels_alone(nq301):
    judge, people = np.array([row for row in nq301 if row[0] is not None], float).T
    found = estimates_from_draws(np.random.default_rng(0), judge, people, labels=60, draws=4000)
    assert found.coverage >= 0.93
    assert found.width < 0.85 * found.width_alone


def test_a_judge_that_passes_everything_agrees_only_by_chance(lake):
    add_stars(lake, add_verdicts(lake, [1.0] * 200), [5] * 180 + [1] * 20)
    row = only(lake.calibrate().people)
    assert (row["agreement"], row["kappa"], row["strength"]) == (0.9, 0, "poor")


def test_a_few_equal_grades_prove_no_agreement(lake):
    add_stars(lake, add_verdicts(lake, [1.0, 1.0, 0.0]), [5, 5, 1])
    add_stars(lake, add_verdicts(lake, [1.0] * 3, judge="constant"), [5] * 3)
    rows = lake.calibrate().people.select("judge", "kappa", "strength").rows()
    assert rows == [("constant", None, "not known yet"), ("q", 1, "not known yet")]


def test_stars_meet_their_own_rubric_or_else_the_judges_lowest(lake):
    (run,) = store_runs(lake, [a_run()])
    scores = {"accuracy": 0.25, "tone": 1.0}
    store_verdicts(
        lake, [a_verdict(run, score, rubric=name, grading_id="g") for name, score in scores.items()]
    )
    add_stars(lake, [run], [2])
    add_stars(lake, [run], [1], rubric="tone", note="Rude.")
    add_stars(lake, [run], [2], rubric="tone", reviewer="bo")
    found = lake.calibrate()
    assert set(found.people.select("rubric", "mean", "people_mean").rows()) == {
        (None, 0.25, 0.25),
        ("tone", 1, 0.125),
    }
    assert found.disagreements.select("rubric", "stars", "note").rows() == [("tone", 1.5, "Rude.")]
    assert lake.calibrate(rubric="tone").people["rubric"].to_list() == ["tone"]


def test_stars_for_a_whole_run_stand_in_for_a_lone_rubric_only_until_it_has_its_own(lake):
    runs = add_verdicts(lake, [1.0] * 4)
    add_stars(lake, runs[:3], [1] * 3)
    found = lake.calibrate()
    assert found.people.select("rubric", "n").rows() == [("accuracy", 3)]
    assert "for a run as a whole" in repr(found)
    add_stars(lake, runs[3:], [5], rubric="accuracy")
    assert set(lake.calibrate().people.select("rubric", "agreement").rows()) == {(None, 0), ("accuracy", 1)}
    assert lake.calibrate(rubric="accuracy").caveat is None


def test_only_random_grades_estimate_what_people_would_give(lake):
    runs = add_verdicts(lake, [1.0] * 800 + [0.0] * 200)
    add_verdicts(lake, [0.0] * 500, agent="never-drawn")
    add_stars(lake, runs[100:200], [1] * 100)
    assert lake.calibrate().estimates.is_empty()
    assert "randomly drawn" in lake.calibrate().advice
    # People pass three in four of the judge's passes, and the draw happens to hold too many of its failures.
    add_stars(lake, runs[:40] + runs[-20:], [5, 5, 5, 1] * 10 + [1] * 20, is_random=True)
    row = only(lake.calibrate().estimates)
    assert (row["n"], row["runs"], row["judge_mean"], row["people_mean"]) == pytest.approx(
        (60, 1000, 0.8, 0.5)
    )
    assert row["estimate"] == pytest.approx(0.6, abs=0.01)
    assert row["high"] - row["low"] < row["people_high"] - row["people_low"]


def test_the_estimate_weighs_a_rule_for_hard_cases_by_its_rate(lake):
    usual = add_verdicts(lake, [1.0] * 90, sample_percent=10)
    hard = add_verdicts(lake, [0.0] * 100, sample_percent=100)
    add_stars(lake, usual[:18] + hard[:20], [5] * 18 + [1] * 20, is_random=True)
    assert only(lake.calibrate().estimates)["estimate"] == pytest.approx(0.9)


def test_judges_are_compared_on_the_runs_and_rubrics_that_they_share(lake):
    runs = add_verdicts(lake, [1.0, 1.0, 0.0, 0.0, 1.0])
    second = zip(runs, [1.0, 0.0, 0.0, 0.0, "failed"], strict=True)
    store_verdicts(lake, [a_verdict(run, score, judge="a") for run, score in second])
    store_verdicts(lake, [a_verdict(run, 1.0, judge="b", rubric="tone") for run in runs])
    columns = ("judge", "other_judge", "n", "agreement", "kappa")
    assert lake.calibrate().judges.select(columns).rows() == [("a", "q", 4, 0.75, 0.5)]
    assert lake.calibrate("q").judges.select(columns).rows() == [("q", "a", 4, 0.75, 0.5)]
    assert lake.calibrate(window="7d", end="2020-01-01").judges.is_empty()
    with pytest.raises(VerdictlakeError, match='no judge "qq"'):
        lake.calibrate("qq")


def test_a_draft_is_compared_with_the_current_version_and_changes_no_figure(lake, cli, tmp_path, monkeypatch):
    def strict_if_told(request):
        prompt = prompt_of(request)
        if "Be strict." not in prompt:
            return marks(request)
        if "Garbled." in prompt:
            return "No JSON here."
        return Reply(
            marks(request, float("Wrong." not in prompt)),
            usage={"prompt_tokens": 3000, "completion_tokens": 0},
        )

    monkeypatch.setenv("OPENAI_API_KEY", "test")
    with Provider(strict_if_told) as provider:
        judge = provider.judge(price={"input": 1, "output": 0})
        rule = {"name": "r", "agents": "*", "judges": "q", "sample_percent": 100}
        lake.apply({"judges": [judge, {"name": "done", "builtin": "completion"}], "rules": [rule]})
        with pytest.raises(VerdictlakeError, match="graded no run"):
            lake.compare_draft(judge)
        runs = store_runs(lake, [a_run(output=answer) for answer in ["Right.", "Wrong."] * 10 + ["Garbled."]])
        lake.grade()
        runs += store_runs(lake, [a_run(output="Right.")])
        add_stars(lake, runs, [5, 1] * 10 + [3, 5])
        config = yaml.safe_load(lake.config().to_yaml())
        next(each for each in config["judges"] if each["name"] == "q")["instructions"] = "Be strict."
        (tmp_path / "draft.yaml").write_text(yaml.safe_dump(config))
        verdicts, calls = lake.sql("from verdicts order by all"), provider.calls
        tried = json.loads(cli("calibrate", "--draft", "draft.yaml", "--json", exit_code=1).stdout)

    assert (
        provider.calls - calls == 22 + 1 + 1
    )  # The draft, its one repair, and the run that was not graded yet.
    assert [(row["version"], row["n"], row["kappa"]) for row in tried["agreement"]] == [
        ("current", 21, 0),
        ("draft", 21, 1),
    ]
    assert tried["changes"][0]["conclusion"] == "better"
    current, draft = tried["costs"]
    assert (current["unscored"], draft["unscored"]) == (0, 1)
    assert (current["usd_per_run"], draft["usd_per_run"]) == pytest.approx((0.001, 0.065 / 22))
    assert lake.sql("from verdicts order by all").equals(verdicts)
