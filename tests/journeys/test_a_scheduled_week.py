"""An engineer schedules `ingest` and `grade`, with a budget and mail alerts, and a week goes by."""

import gzip
import json
import re
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from statistics import fmean

import pytest
import yaml

from tests.support.inboxes import html_of, mail  # noqa: F401
from tests.support.provider import Provider, Reply, marks, prompt_of

ADA = "ada@example.com"
HEALTHY, BROKEN = [1, 1, 0.8, 1, 0.6], [0.2, 0.4, 0.6, 0.2]
RUNS_A_DAY = 20  # For each of two agents.
USD_A_CALL = 0.003  # 1,000 tokens in at $2 a million, and 100 out at $10.
MONDAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=7)


class Week:
    """The agents, their log folder and the model provider, with a record of what really happened."""

    def __init__(self, folder, provider):
        self.folder, self.provider = folder, provider
        self.log = folder / "logs" / "agents.jsonl"
        self.log.parent.mkdir()
        self.runs = []
        self.answered = []
        self.is_down = False
        self.hangs_after = None
        self.is_hanging = threading.Event()
        provider.script = self._answer

    def write_config(self, budget, instructions=""):
        judge = self.provider.judge(
            price={"input": 2, "output": 10}, max_tokens=200, instructions=instructions, alert={"below": 0.6}
        )
        rule = {"name": "everyday", "agents": "*", "judges": ["q"], "sample_percent": 100}
        config = {"budget": {"usd_per_day": budget}, "judges": [judge], "rules": [rule]}
        (self.folder / "judges.yaml").write_text(yaml.safe_dump(config))

    def log_a_day(self, billing=HEALTHY, version="v1"):
        day = MONDAY + timedelta(days=len(self.runs) // (2 * RUNS_A_DAY))
        with self.log.open("a") as log:
            for hour in range(RUNS_A_DAY):
                for agent, qualities in (("billing", billing), ("search", HEALTHY)):
                    score = qualities[hour % len(qualities)]
                    run = {
                        "run_id": f"r-{len(self.runs)}",
                        "agent": agent,
                        "started_at": (day + timedelta(hours=hour)).isoformat(),
                        "version": version if agent == "billing" else "v1",
                        "input": "Why was I charged twice?",
                        "output": f"Answer {len(self.runs)} is worth {score} of the points.",
                    }
                    self.runs.append(run | {"score": score})
                    print(json.dumps(run), file=log)

    def rotate(self):
        """Do as logrotate does with `delaycompress`."""
        previous = self.log.with_suffix(".jsonl.1")
        if previous.exists():
            self.log.with_suffix(".jsonl.2.gz").write_bytes(gzip.compress(previous.read_bytes()))
        self.log.replace(previous)

    def _answer(self, request):
        if self.is_down:
            return Reply(status=503, error="Overloaded.", headers={"Retry-After": "3600"})
        if self.hangs_after is not None and len(self.answered) >= self.hangs_after:
            self.is_hanging.set()
            return Reply(delay=600)
        number, worth = re.search(r"Answer (\d+) is worth ([\d.]+) of", prompt_of(request)).groups()
        self.answered.append(int(number))
        return marks(request, float(worth))


@pytest.fixture
def week(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "any")
    with Provider() as provider:
        yield Week(tmp_path, provider)


@pytest.mark.timeout(900)
def test_every_figure_alert_and_cost_is_right_after_a_week_of_mishaps(week, lake, cli, mail):  # noqa: F811
    def scheduled_job(ingest_exit=0, grade_exit=0):
        cli("ingest", "logs", exit_code=ingest_exit)
        return cli("grade", exit_code=grade_exit).stderr

    def subjects():
        return [message["Subject"].removeprefix("[verdictlake] ") for message in mail.to(ADA)]

    # Monday: the budget is too small.
    week.write_config(budget=0.05)
    cli("apply", "judges.yaml")
    cli("members", "add", ADA, "--role", "admin")
    week.log_a_day()
    assert "budget" in scheduled_job(grade_exit=1)
    assert 0 < len(week.answered) * USD_A_CALL <= 0.05
    assert subjects() == ["Budget reached"]

    # Tuesday: it is raised. The log has a broken line, and is rotated before the job reads its end.
    week.write_config(budget=5)
    cli("apply", "judges.yaml")
    week.log_a_day()
    with week.log.open("a") as log:
        print('{"run_id": "cut short', file=log)
    week.rotate()
    scheduled_job(ingest_exit=1)
    assert len(week.answered) == len(week.runs)

    # Wednesday: the provider is down.
    week.log_a_day()
    week.is_down = True
    scheduled_job(grade_exit=1)
    week.is_down = False
    assert subjects()[1:] == ["Judge stopped: q"]

    # Thursday: the job is killed halfway, with calls in flight.
    week.rotate()
    week.log_a_day()
    cli("ingest", "logs")
    week.hangs_after = len(week.answered) + 30
    with subprocess.Popen([sys.executable, "-m", "verdictlake", "grade", "--lake", lake.path]) as victim:
        try:
            assert week.is_hanging.wait(300)
            while lake.spend(by=())["cost_usd"].item() < (week.hangs_after - 0.5) * USD_A_CALL:
                assert victim.poll() is None
                time.sleep(0.1)
        finally:
            victim.kill()
    week.hangs_after = None
    cli("grade")

    # Friday: the judge is edited, which regrades nothing.
    week.write_config(budget=5, instructions="Refunds above 100 need an approval id.")
    cli("apply", "judges.yaml")
    week.log_a_day()
    scheduled_job()
    assert len(subjects()) == 2

    # Saturday: a release breaks billing, and the mail server is down. Sunday: it is back.
    week.log_a_day(BROKEN, "v2")
    mail.stop()
    assert "Could not send" in scheduled_job(grade_exit=1)
    mail.start()
    week.log_a_day(BROKEN, "v2")
    scheduled_job()

    assert sorted(week.answered) == list(range(len(week.runs))), "Each run is paid for once."
    assert lake.sql("select count(*) from runs").item() == len(week.runs)
    assert lake.sql("select count(*) from rejects").item() == 1
    statuses = "select status, count(*), count(distinct judge_version) from gradings group by status"
    assert lake.sql(statuses).rows() == [("completed", len(week.runs), 2)]

    sunday = (MONDAY + timedelta(days=6)).date().isoformat()
    report = json.loads(cli("report", "--json", "--window", "7d", "--end", sunday).stdout)
    assert (report["tiles"]["evals"], report["tiles"]["failed"]) == (len(week.runs), 0)
    assert report["tiles"]["weakest_mean"] == pytest.approx(fmean(run["score"] for run in week.runs))
    assert [(day["n"], day["mean"]) for day in report["daily"]] == [
        (2 * RUNS_A_DAY, pytest.approx(fmean(r["score"] for r in week.runs if day["day"] in r["started_at"])))
        for day in report["daily"]
    ]
    assert len(report["daily"]) == 7
    movers = lake.slice("2d", sunday).movers().filter("is_significant")
    assert movers.select("agent", "delta").rows() == [
        ("billing", pytest.approx(fmean(BROKEN) - fmean(HEALTHY)))
    ]

    spend = lake.spend(by=()).row(0, named=True)
    assert spend["cost_usd"] == pytest.approx(len(week.runs) * USD_A_CALL)
    assert spend["billable_runs"] == 2 * len(week.runs)

    alerts = lake.sql("select kind, agent, mean from alerts order by fired_at, kind").rows()
    assert (
        alerts
        == [
            ("budget", None, None),
            ("judge_stopped", None, None),
            (
                "drift",
                "billing",
                pytest.approx(fmean(BROKEN), abs=0.02),
            ),  # Where a fall began is an estimate.
            ("score", "billing", pytest.approx(fmean((BROKEN * 5)[-10:]))),
        ]
    )
    assert subjects()[2:] == [f"Drift: billing, accuracy {alerts[2][2]:.2f}, and 1 more"]
    assert "below the threshold of 0.6" in html_of(mail.mails[-1])
