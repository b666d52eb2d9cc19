import json
from xml.etree import ElementTree

import pytest

import verdictlake
from pipelines.campaigns import portable
from tests.campaigns.agents import asking, by_name, campaign, model, saved, target
from tests.support.paths import ROOT
from tests.support.provider import Reply
from verdictlake import VerdictlakeError

FIXTURE = ROOT / "tests" / "fixtures" / "format-1" / "campaign-report.json"


def edited(**changes):
    return json.dumps(json.loads(FIXTURE.read_bytes()) | changes).encode()


def test_the_test_score_spans_the_scoring_graders_means_and_nothing_else(lake):
    tests = asking("easy", "also easy", "hard", tags="words")
    tests += [{"prompt": "- one\n- two", "expected": {"modality": "list"}}]
    graders = ["string_content", "output_modality", "ttft", {"name": "duration", "limit": 0}]
    report = lake.run_campaign(campaign("wrong_when_hard", tests=tests, graders=graders))
    summary, rows = report.summary(), by_name(report)
    assert summary["test_score"] == {"low": pytest.approx(2 / 3), "high": 1}
    assert (rows["duration"]["mean"], rows["string_content"]["not_applicable"]) == (0, 1)
    assert summary["coverage"] == {"scored_no_test": ["ttft"]}
    assert lake.campaign("trial", tag="words").summary()["test_score"]["high"] == pytest.approx(2 / 3)
    assert lake.slice().tiles()["verdicts"].item() == 0
    assert "run campaign" in lake.sql("from audit")["action"]


def test_the_decision_path_needs_every_iteration_right(lake, provider):
    slips = iter(["No tool."])

    def script(request):
        last = request["messages"][-1]
        slip = last["content"] == "shaky" and next(slips, None)
        return "Done." if last["role"] == "tool" else slip or Reply(tool_calls=[("look", {})])

    provider.script = script
    tests = [{"prompt": each, "expected": {"tools": ["look"]}} for each in ("steady", "shaky")]
    tools = [{"name": "look", "fixtures": [{"result": 1}]}]
    fields = {"type": "agent", "graders": ["tool_selection"], "iterations": 2, "tools": tools}
    summary = lake.run_campaign(campaign(model(provider), tests=tests, **fields)).summary()
    assert (summary["decision_path"], summary["test_score"]["low"]) == (0.5, 0.75)


def test_a_grader_that_fails_is_no_zero_and_passes_no_gate_until_resumed(lake, provider):
    provider.script = lambda _: "Prose."
    tests = [{"prompt": "easy", "expected": {"answer": "easy", "strings": ["easy"]}}]
    graders = ["accuracy", "string_content"]
    report = lake.run_campaign(campaign("echo", tests=tests, graders=graders, grader_model=model(provider)))
    assert (by_name(report)["accuracy"]["mean"], by_name(report)["accuracy"]["failed"]) == (None, 1)
    assert "accuracy failed" in report.problems(fail_under=0)[0]
    provider.script = None
    assert lake.resume_campaign("trial").problems(fail_under=1) == []


def test_a_comparison_pairs_tests_and_iterations_do_not_narrow_its_interval(lake):
    tests = asking("hard", *(f"easy {n}" for n in range(5)))
    rows = []
    for iterations in (1, 10):
        lake.run_campaign(campaign("echo", "wrong_when_hard", tests=tests, iterations=iterations))
        compared = lake.compare_campaigns("trial")
        rows += compared.graders().select("difference", "low", "high", "tests").rows()
    assert rows[0] == pytest.approx(rows[1])
    assert (rows[0][0], rows[0][3]) == (pytest.approx(-1 / 6), 6)
    assert compared.worse().select("test_id", "before", "after").rows() == [("hard", 1, 0)]


def test_ci_gets_exit_codes_json_junit_and_html(cli, tmp_path):
    tests = asking("easy", "hard <script>\x1b")
    tests[1]["id"] = "hard"
    first = cli(
        "campaign", "run", saved(tmp_path, campaign("echo", tests=tests)), "--json", "--fail-under", 1
    )
    summary = json.loads(first.stdout)
    assert (summary["test_score"], summary["decision_path"]) == ({"low": 1, "high": 1}, None)
    assert summary["graders"][0].keys() >= {
        "name",
        "mean",
        "scored",
        "not_applicable",
        "failed",
        "report_only",
    }

    worse = saved(tmp_path, campaign(target("wrong_when_hard"), tests=tests))
    files = ("--junit", "junit.xml", "--html", "report.html")
    done = cli("campaign", "run", worse, "--no-worse-than", "trial", *files, exit_code=1)
    assert "string_content fell from 1.00 to 0.50" in done.stderr
    failed = ElementTree.parse(tmp_path / "junit.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in failed] == ["hard", "gates"]
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;" in page
    assert not any(each in page for each in ("<script", "<link", "src="))
    assert "under 0.6" in cli("campaign", "show", "trial", "--fail-under", 0.6, exit_code=1).stderr
    assert "hard: string_content" in cli("campaign", "compare", summary["campaign_id"], "trial").stdout


def test_an_exported_report_reads_the_same_in_another_lake(lake, tmp_path):
    report = lake.run_campaign(campaign("echo", "fails_when_hard", graders=None, iterations=2))
    other = verdictlake.Lake(tmp_path / "other")
    for _ in range(2):
        imported = other.import_campaign(report.to_json())
    assert imported.summary() == report.summary() | {"is_imported": True}
    assert imported.to_json() == report.to_json()
    with pytest.raises(VerdictlakeError, match="cannot run"):
        other.resume_campaign("trial")


def test_a_report_of_format_1_imports_whole(lake):
    def holds(new, old):
        """A later version may add keys, and nothing else."""
        if isinstance(old, dict):
            return all(holds(new.get(key), value) for key, value in old.items() if key != "version")
        return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old

    report = lake.import_campaign(FIXTURE)
    assert holds(json.loads(report.to_json()), json.loads(FIXTURE.read_bytes()))
    assert len(report.answers()) == 12


def test_an_ungated_report_is_labelled_and_never_compared_with_a_gated_one(lake):
    gated = lake.import_campaign(FIXTURE)
    ungated = lake.import_campaign(edited(campaign_id="old", is_gated=False))
    assert "Ungated" in ungated.to_html()
    with pytest.raises(VerdictlakeError, match="ungated"):
        lake.compare_campaigns("old:sample-v1", f"{gated.campaign_id}:sample-v1")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "cannot be read"),
        (lambda: FIXTURE.read_bytes()[:900], "truncated"),
        (lambda: b'{"runs": []}', "not a file that"),
        (lambda: edited(version=2), "newer verdictlake"),
        (lambda: edited(tests=[]), "Answer 1 names"),
        (lambda: FIXTURE.read_bytes().replace(b'"score":1.0', b'"score":7.0'), "<= 1"),
        (lambda: b" " * (portable.MAX_BYTES + 1), "over the limit of 200 MB"),
    ],
)
def test_a_broken_or_oversized_report_is_refused(lake, content, message):
    with pytest.raises(VerdictlakeError, match=f"{message}.*Nothing was imported"):
        lake.import_campaign(content())
    assert not lake.exists()
