import json
import subprocess
import sys
import threading
from datetime import timedelta
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from apprise import Apprise

from pipelines.alerts import raise_alert, sending
from tests.support.inboxes import HOOK_TOKEN, PASSWORD, html_of

ADA, BO = "ada@example.com", "bo@example.com"
FINISH = """
import sys, verdictlake, pipelines.alerts
input()
pipelines.alerts.after_job(verdictlake.Lake(sys.argv[1]).store)
"""


@pytest.fixture(autouse=True)
def _members(lake, job):
    job.watch()
    lake.set_member(ADA, role="admin")
    lake.set_member(BO)


def finishing(lake):
    return subprocess.Popen([sys.executable, "-c", FINISH, lake.path], stdin=subprocess.PIPE)


def test_the_mail_has_the_figures_the_worst_runs_and_a_link_to_the_judge(job, mail, monkeypatch):
    monkeypatch.setenv("VERDICTLAKE_APP_URL", "https://evals.example.com/")
    job([1, 0.1, 0.2, 0, 0.3, 0.5, 0.5, 0.5, 0.5, 0.5], reasoning="The amount is wrong.")
    (message,) = mail.to(ADA)
    assert message["Subject"] == "[verdictlake] Low score: billing, accuracy 0.41"
    assert message["To"] == ADA
    plain = " ".join(message.get_body("plain").get_content().split())
    for fact in (
        "Judge q",
        "Agent billing",
        "Mean accuracy 0.41",
        "Threshold 0.6",
        "Gradings 10",
        "amount is wrong",
    ):
        assert fact in plain
    assert "https://evals.example.com/judge?judge=q" in plain
    page = html_of(message)
    assert 'href="https://evals.example.com/judge?judge=q"' in page
    assert [run.run_id in page for run in job.runs[:5]] == [False, True, True, True, False]
    assert len(mail.to(BO)) == 1


def test_mail_goes_by_each_members_choice_and_never_for_earlier_alerts(job, lake, mail, monkeypatch):
    monkeypatch.setenv("VERDICTLAKE_MAIL_URL", f"{mail.url}&to={BO}&cc={BO}")
    lake.set_member(BO, by_email=False)
    job([0] * 10)
    lake.set_member(BO, by_email=True)
    lake.set_member("new@example.com")
    job.finish()
    assert [message["X-Delivered-To"] for message in mail.mails] == [ADA]


def test_a_jobs_alerts_come_as_one_mail(job, mail):
    for rubric in range(12):
        job.store([0] * 5, rubric=f"r{rubric}")
    assert len(job.finish().raised) == 12
    (message,) = mail.to(ADA)
    assert message["Subject"].endswith("and 11 more")
    assert "2 more in the app" in html_of(message)


def test_a_notice_that_is_too_long_for_a_service_comes_in_parts(job, webhook, monkeypatch):
    monkeypatch.setattr(type(Apprise.instantiate(webhook.url)), "body_maxlen", 400)
    for rubric in range(6):
        job.store([0] * 5, rubric=f"r{rubric}")
    raised = job.finish().raised
    parts = [post["message"] for post in webhook.posts]
    assert max(map(len, parts)) <= 400
    assert [any(alert.alert_id in part for part in parts) for alert in raised] == [True] * 6


def test_text_from_logs_stays_text_and_keys_are_masked(job, mail, webhook):
    agent = "<b>Łódź</b> $4\r\nBcc: eve@example.com"
    job([0] * 10, run={"agent": agent}, reasoning='<img src="x"> used sk-Abc123Abc123Abc123Abc')
    (message,) = mail.to(ADA)
    page = html_of(message)
    assert "&lt;b&gt;Łódź&lt;/b&gt; $4" in page
    assert "<img" not in page and "sk-Abc" not in page
    assert message["Bcc"] is None and len(mail.mails) == 2
    assert "<b>Łódź</b> $4" in webhook.posts[0]["message"]
    assert "img" not in webhook.posts[0]["message"]


def test_an_agents_name_mentions_nobody_in_a_chat(job, webhook):
    agent = "<!channel> @everyone <https://example.com|here>"
    job([0] * 10, run={"agent": agent})
    for text in (webhook.posts[0]["title"], webhook.posts[0]["message"]):
        assert not any(word in text for word in agent.split())
        assert agent in text.replace("\N{WORD JOINER}", "")


def test_a_notice_that_could_not_be_sent_is_sent_by_the_next_job_and_only_to_who_missed_it(
    job, mail, webhook
):
    mail.refused, webhook.status = {BO}, 500
    job.store([0] * 10)
    assert job.finish().unsent == 2
    assert any(BO in line and "next job" in line for line in job.said)
    assert any("webhook 1" in line and "500" in line for line in job.said)
    mail.refused, webhook.status = set(), 200
    assert [job.finish().unsent, job.finish().unsent] == [0, 0]
    assert (len(mail.to(ADA)), len(mail.to(BO)), len(webhook.posts)) == (1, 1, 1)


def test_a_webhook_is_told_once_wherever_it_stands_in_the_list(job, webhook, monkeypatch):
    job([0] * 10)
    other = f"{webhook.url}?:team=other"
    for urls in ([other], [other, webhook.url], [webhook.url, other, other]):
        monkeypatch.setenv("VERDICTLAKE_WEBHOOK_URLS", " ".join(urls))
        job.finish()
        assert [post.get("team") for post in webhook.posts] == [None, "other"]


def test_a_mail_server_that_is_down_only_delays_the_mail(job, mail):
    mail.stop()
    job.store([0] * 10)
    assert job.finish().unsent == 2
    mail.start()
    job.finish()
    assert len(mail.mails) == 2


def test_a_job_with_no_mail_server_says_so_and_leaves_the_mail_to_one_that_has(job, mail, monkeypatch):
    monkeypatch.delenv("VERDICTLAKE_MAIL_URL")
    job([0] * 10)
    assert "VERDICTLAKE_MAIL_URL is not set" in job.said[-1]
    monkeypatch.setenv("VERDICTLAKE_MAIL_URL", mail.url)
    job.finish()
    assert len(mail.mails) == 2


def test_no_secret_reaches_the_lake_or_a_message(job, lake, mail, webhook, monkeypatch, capfd):
    monkeypatch.setenv("VERDICTLAKE_MAIL_URL", mail.url.replace(PASSWORD, f"{PASSWORD}-old"))
    monkeypatch.setenv("VERDICTLAKE_WEBHOOK_URLS", f"{webhook.url}, nosuch://{HOOK_TOKEN}")
    webhook.status = 403
    job.store([0] * 10)
    assert job.finish().unsent == 4
    assert any("login" in line for line in job.said)
    files = [path for path in Path(lake.path).rglob("*") if path.is_file()]
    stored = [pq.read_table(p).to_pylist() if p.suffix == ".parquet" else p.read_bytes() for p in files]
    everything = str([stored, job.said, capfd.readouterr()])
    assert "webhook 2" in everything
    assert PASSWORD not in everything and HOOK_TOKEN not in everything


def test_overlapping_jobs_raise_and_send_an_alert_once(job, lake, mail, webhook):
    job.store([0] * 10)
    jobs = [finishing(lake) for _ in range(3)]
    for each in jobs:
        each.stdin.write(b"\n")
        each.stdin.close()
    assert [each.wait() for each in jobs] == [0, 0, 0]
    assert (len(lake.alerts()), len(mail.mails), len(webhook.posts)) == (1, 2, 1)


def test_what_a_killed_job_was_sending_is_sent_once_its_claim_is_old(job, lake, webhook, monkeypatch):
    job.store([0] * 10)
    victim, was_killed = finishing(lake), threading.Event()
    webhook.status, webhook.on_post = 500, lambda: (victim.kill(), was_killed.set())
    victim.communicate(b"\n")
    assert was_killed.wait(60)
    job.finish()
    webhook.status = 200
    job.finish()
    assert not webhook.posts
    monkeypatch.setattr(sending, "_ABANDONED_AFTER", timedelta(0))
    job.finish()
    assert len(webhook.posts) == 1


def test_a_budget_alert_is_raised_once_a_day_and_sent(job, lake, mail):
    assert raise_alert(lake.store, "budget", "The budget held back 4 gradings.")
    assert not raise_alert(lake.store, "budget", "The budget held back 9 gradings.")
    assert raise_alert(lake.store, "judge_stopped", "q has no key.", judge="q")
    job.finish()
    (message,) = mail.to(ADA)
    assert "held back 4 gradings" in html_of(message) and "q has no key" in html_of(message)


def test_the_command_tests_each_channel_and_lists_alerts(job, cli, mail, webhook):
    mail.refused = {BO}
    lines = cli("alerts", "--test", exit_code=1).stdout.splitlines()
    assert (lines[0], lines[2]) == (f"{ADA}: sent.", "webhook 1: sent.")
    assert lines[1].startswith(f"{BO}: not sent")
    job([0] * 10)
    assert [alert["mean"] for alert in json.loads(cli("alerts", "--json").stdout)] == [0]


def test_alerts_work_on_s3(s3_lake, job, webhook):
    job.lake = s3_lake
    assert len(job.watch(drift=True)([0] * 10)) == 1
    job.finish()
    assert len(webhook.posts) == 1
