import json
import shlex
import subprocess
import sys
from datetime import date

from tests.support.rows import add_verdicts


def test_the_report_says_what_dropped_and_what_is_noise(lake, cli):
    add_verdicts(lake, [1.0] * 40, at="2026-11-22T12:00:00Z")
    add_verdicts(lake, [1.0, 0.0] * 20)
    add_verdicts(lake, [1.0], at="2026-11-22T12:00:00Z", agent="[red]search\x1b")
    add_verdicts(lake, [0.0], agent="[red]search\x1b")
    window = ["report", "--window", "7d", "--end", "2026-12-02"]
    lines = [" ".join(line.split()) for line in cli(*window).stdout.splitlines()]
    assert "Weakest rubric: accuracy 0.49" in lines
    real = lines.index("billing accuracy 1.00 0.50 -0.50 40 → 40 dropped")
    assert lines[real + 1] == "[red]search\ufffd accuracy 1.00 0.00 -1.00 1 → 1 within noise"

    report = json.loads(cli(*window, "--agent", "billing", "--json").stdout)
    assert report["tiles"].items() >= {"evals": 40, "agents": 1, "weakest_mean": 0.5}.items()
    assert report["daily"][0].keys() >= {"day", "rubric", "mean", "n", "low", "high"}
    assert report["movers"][0].items() >= {"previous_mean": 1, "delta": -0.5, "is_significant": True}.items()
    assert report["evaluators"][0].keys() >= {"judge", "n", "failed", "not_applicable", "first_graded_at"}


def test_the_report_offers_the_window_that_holds_the_runs(lake, cli):
    add_verdicts(lake, [1.0], at="2024-05-15T12:00:00Z")
    add_verdicts(lake, [0.0], at="2024-07-01T23:30:00Z")
    message, command = cli("report", "--tz", "Asia/Tokyo").stderr.splitlines()
    assert "all lie before this window, from 2024-05-15 to 2024-07-02" in message
    assert "2 evals" in cli(*shlex.split(command)[1:]).stdout
    offered = lake.slice("7d", "2020-01-01").offer()
    assert "after" in offered.message
    assert (offered.window.length, offered.window.last_day) == ("90d", date(2024, 7, 1))
    assert lake.slice("7d", "2024-07-01").offer() is None


def test_the_report_names_a_filter_that_matches_nothing(lake, cli):
    add_verdicts(lake, [1.0])
    assert 'no rubric "acuracy". Did you mean "accuracy"?' in cli("report", "--rubric", "acuracy").stderr


def test_the_report_loads_nothing_slow(lake):
    add_verdicts(lake, [1.0])
    command = [sys.executable, "-X", "importtime", "-m", "verdictlake", "report", "--lake", lake.path]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "duckdb" in loaded
    assert not loaded & {"litellm", "streamlit", "altair", "scipy.stats"}
