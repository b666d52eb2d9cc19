import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from pipelines.campaigns.records import fingerprint
from tests.campaigns.agents import asking, campaign, has_answers, model, saved, wait_until
from tests.support.cluster import dask_cluster, kill_worker
from tests.support.provider import Reply, prompt_of, schema_of
from verdictlake import VerdictlakeError, samples

PROMPTS = ("easy 1", "easy 2", "easy 3", "hard")


@contextmanager
def running(lake, path):
    command = [sys.executable, "-m", "verdictlake", "--lake", lake.path, "campaign", "run", path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def held_campaign(folder):
    return saved(folder, campaign("held", tests=asking(*PROMPTS, context={"folder": str(folder)})))


def test_after_a_kill_only_the_missing_answers_are_asked_for(lake, tmp_path):
    path = held_campaign(tmp_path)
    with running(lake, path):
        wait_until(lambda: has_answers(lake, 3))
    assert lake.campaign("trial").status == "interrupted"
    (tmp_path / "go").touch()
    report = lake.run_campaign(path)
    assert sorted((tmp_path / "asked").read_text().splitlines()) == [*PROMPTS, "hard"]
    assert (len(lake.campaigns()), report.status) == (1, "completed")
    assert report.graders()["scored"].item() == 4


def test_a_campaign_is_not_resumed_with_edited_code(lake, tmp_path):
    fields = campaign({"python": "edited_agent:answer", "folder": str(tmp_path)})
    fingerprints = set()
    for answer in ("old", "new"):
        (tmp_path / "edited_agent.py").write_text(f"def answer(prompt): return {answer!r}")
        fingerprints.add(fingerprint(lake.plan_campaign(fields)))
    assert len(fingerprints) == 2
    lake.run_campaign(fields)
    (tmp_path / "edited_agent.py").write_text("def answer(prompt): return 'newer'")
    with pytest.raises(VerdictlakeError, match="has changed since it began"):
        lake.resume_campaign("trial")


def test_a_cancel_from_the_command_line_keeps_what_finished(lake, tmp_path, cli):
    with running(lake, held_campaign(tmp_path)) as process:
        wait_until(lambda: has_answers(lake, 3))
        cli("campaign", "cancel", "trial")
        assert process.wait(120) == 1
    report = lake.campaign("trial")
    assert (report.status, report.graders()["scored"].item()) == ("cancelled", 3)
    assert "3 of 4 answers" in report.problems(fail_under=0)[0]


def test_after_a_kill_a_model_is_not_paid_again(lake, tmp_path, provider):
    provider.script = lambda request: Reply("OK", delay=600 * (prompt_of(request) == "hard"))
    path = saved(tmp_path, campaign(model(provider), tests=asking(*PROMPTS)))
    with running(lake, path):
        wait_until(lambda: provider.calls == 4 and has_answers(lake, 3))
    provider.script = None
    assert lake.run_campaign(path).status == "completed"
    assert sorted(map(prompt_of, provider.requests)) == [*PROMPTS, "hard"]


def test_a_cost_limit_stops_a_campaign_and_holds_for_each_resume(lake, provider):
    priced = model(provider, price={"input": 0, "output": 100}, max_tokens=100)
    fields = campaign(priced, tests=asking(*"abcdefghij"))
    report = lake.run_campaign(fields, max_cost=0.055)
    assert report.status == "stopped"
    assert 0 < report.about["cost_usd"] <= 0.055
    lake.start_campaign(resume="trial")
    wait_until(lambda: not lake.campaign("trial").is_active)
    for again in (
        lake.campaign("trial"),
        lake.run_campaign(fields),
        lake.run_campaign(fields, max_cost=0.055),
    ):
        assert (again.campaign_id, again.status, provider.calls) == (report.campaign_id, "stopped", 5)
    assert lake.resume_campaign("trial", max_cost=0.075).about["cost_usd"] == pytest.approx(0.07)
    report = lake.resume_campaign("trial", max_cost=1)
    assert (report.status, provider.calls, round(report.about["cost_usd"], 6)) == ("completed", 10, 0.1)


def test_a_cluster_gives_the_same_report_with_keys_read_on_its_workers(lake, provider, monkeypatch):
    local = lake.run_campaign(samples.DEMO_CAMPAIGN)
    monkeypatch.delenv("OPENAI_API_KEY")
    fields = {"graders": ["string_content", "clarity"], "grader_model": model(provider)}
    with dask_cluster(env={"OPENAI_API_KEY": "only-on-the-workers"}) as client:
        remote = lake.run_campaign(samples.DEMO_CAMPAIGN, cluster=client.scheduler.address)
        mixed = lake.run_campaign(campaign("process_id", model(provider), **fields), cluster=client)
        workers = set(client.run(os.getpid).values())
    figures = ("target", "name", "mean", "scored", "not_applicable", "failed")
    assert remote.graders().select(figures).equals(local.graders().select(figures))
    assert mixed.problems() == []
    assert int(mixed.answers()[0].run.output.split()[-1]) in workers
    assert {headers["Authorization"] for headers in provider.headers} == {"Bearer only-on-the-workers"}
    assert [bool(schema_of(request)) for request in provider.requests].count(True) == 4


def test_a_worker_that_is_killed_loses_and_doubles_no_answer(lake, tmp_path):
    with dask_cluster() as client, ThreadPoolExecutor(1) as thread:
        job = thread.submit(lake.run_campaign, held_campaign(tmp_path), cluster=client)
        try:
            wait_until(lambda: (tmp_path / "asked").exists() and "hard" in (tmp_path / "asked").read_text())
            kill_worker(client, next(address for address, tasks in client.processing().items() if tasks))
        finally:
            (tmp_path / "go").touch()
        report = job.result()
    assert [answer.run.output for answer in report.answers()] == list(PROMPTS)
    assert report.problems(fail_under=1) == []


def test_a_campaign_runs_on_s3_and_moves_to_a_folder(s3_lake, lake, provider):
    fields = {"graders": ["string_content", "clarity"], "grader_model": model(provider)}
    report = s3_lake.run_campaign(campaign("wrong_when_hard", model(provider), **fields))
    assert report.problems() == []
    assert report.targets()["low"].to_list() == [0.5, 0]
    assert lake.import_campaign(report.to_json()).graders().equals(report.graders())
