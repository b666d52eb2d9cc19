import json
import os
import time

import pytest

from tests.campaigns.agents import asking, campaign, model, saved, target
from verdictlake import VerdictlakeError

SETS = {
    "set.yaml": "- {id: a, prompt: Größe?, tags: [x, y], expected: {strings: ['1,204', b]}}",
    "set.jsonl": '{"id":"a","prompt":"Größe?","tags":["x","y"],"expected":{"strings":["1,204","b"]}}',
    "set.csv": '\ufeffID,Question,Tags,Strings\r\na,Größe?,"x, y","1,204; b"\r\n',
}
CHARGES = {
    "run_id": "r-1",
    "agent": "billing",
    "input": "Why was I charged twice?",
    "output": "No idea.",
    "expected": {"strings": ["hold"]},
    "steps": [{"kind": "tool", "name": "get_charges", "input": {"account": 7}, "output": "hold 40.00"}],
}


@pytest.mark.parametrize("name", SETS)
def test_a_test_set_reads_the_same_in_each_format(lake, tmp_path, name):
    (tmp_path / name).write_text(SETS[name], encoding="utf-8")
    [test] = lake.plan_campaign(saved(tmp_path, campaign("echo", tests=[name]))).tests
    assert (test.id, test.prompt, test.tags) == ("a", "Größe?", ["x", "y"])
    assert test.expected.strings == ["1,204", "b"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"targets": []}, "no model is chosen for you"),
        ({"graders": ["acuracy"]}, 'Did you mean "accuracy"'),
        ({"graders": ["accuracy"]}, "needs a grader model"),
        ({"graders": ["routing"]}, "type must be agent"),
        ({"graders": ["temporal"], "type": "agent"}, "needs a test set with data"),
        ({"tags": ["none"]}, 'no test has the tag "none"'),
        ({"data": {"sales": "absent.csv"}}, '"sales" is absent'),
        ({"tests": asking("a", "a")}, '2 tests have the id "a"'),
        ({"tests": asking("a", fail="search")}, "not a tool"),
        ({"targets": [{"http": "http://127.0.0.1/", "headers": {"X-Key": "abc"}}]}, "credential"),
    ],
)
def test_a_bad_campaign_is_refused_with_its_file_and_cause(lake, tmp_path, fields, message):
    with pytest.raises(VerdictlakeError, match=f"campaign.yaml.*{message}"):
        lake.run_campaign(saved(tmp_path, campaign("echo") | fields))
    assert not lake.exists()


def test_no_prompt_is_sent_until_the_data_can_be_queried(lake, provider):
    tools = [{"name": "look", "sql": "select absent from sales"}]
    with pytest.raises(VerdictlakeError, match='"look"'):
        lake.run_campaign(campaign(model(provider), data={"sales": [{"n": 1}]}, tools=tools))
    assert (provider.calls, lake.campaign("trial").status) == (0, "stopped")


def test_a_report_gives_the_age_of_its_data(lake, tmp_path):
    (sales := tmp_path / "sales.csv").write_text("n\n1\n2\n")
    os.utime(sales, (time.time() - 80 * 3600,) * 2)
    tools = [{"name": "look", "sql": "select n from sales"}]
    report = lake.run_campaign(campaign("echo", data={"sales": str(sales)}, tools=tools))
    assert "sales (2 rows, 3 days old at the start)" in report.to_html()


def test_an_estimate_counts_calls_and_sends_nothing(lake, provider):
    priced = model(provider, price={"input": 1, "output": 1})
    fields = campaign(priced, graders=["clarity"], grader_model=priced, iterations=3)
    estimate = lake.estimate_campaign(fields)
    assert [(item.role, item.calls) for item in estimate.items] == [("target", 6), ("grader", 6)]
    assert estimate.cost_usd > 0
    assert lake.estimate_campaign(fields | {"grader_model": model(provider)}).cost_usd is None
    assert provider.calls == 0


def test_pages_learn_of_a_target_only_from_a_file(lake, tmp_path):
    lake.run_campaign(campaign("echo"))
    lake.register_campaign(saved(tmp_path, campaign(target("in_parts"))))
    assert set(lake.campaign_catalog().targets) == {"in_parts", "sample-v1", "sample-v2"}


def test_a_run_becomes_a_test_that_replays_its_tool_results_until_it_is_deleted(lake, tmp_path, cli):
    (tmp_path / "log.jsonl").write_text(json.dumps(CHARGES))
    lake.ingest(tmp_path / "log.jsonl")
    assert [lake.add_to_test_set("seen", lake.sql("from runs")) for _ in range(2)] == [1, 0]
    with pytest.raises(VerdictlakeError, match="Choose another name"):
        lake.add_to_test_set("sample-agent", "r-1")
    report = lake.run_campaign(campaign("looks_up", tests=["seen"]))
    assert report.answers()[0].run.output == "Found hold 40.00"
    assert report.summary()["test_score"]["low"] == 1

    cli("delete", "--run", "r-1", "--yes")
    assert "seen" not in lake.test_sets()["name"]
    assert b"charged twice" not in lake.campaign("trial").to_json()
    assert lake.sql("from runs where input like '%charged twice%'").is_empty()
