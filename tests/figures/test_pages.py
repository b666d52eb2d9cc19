from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.browser import browser, open_app  # noqa: F401
from tests.support.rows import a_run, a_verdict, store_runs, store_verdicts

AWKWARD = "Was $40, now $25 for plan_a_b <b>"


@pytest.fixture
def app(lake, open_app):  # noqa: F811
    """Half of the runs fail from five days ago, all of one tier. A candidate fails every request."""
    graded = []
    for age in range(1, 14):
        for number in range(12):
            facts = {
                "started_at": datetime.now(UTC) - timedelta(age),
                "context": {"tier": AWKWARD if number % 2 else "free"},
                "pair_id": f"{age}-{number}",
                "input": f"Request {age}-{number}",
            }
            graded.append((a_run(**facts), float(age > 5 or not number % 2)))
            if age == 6:
                graded.append((a_run(**facts, arm=AWKWARD), 0.0))
    lake.apply({"judges": [{"name": "q", "builtin": "completion"}]})
    store_runs(lake, [run for run, _ in graded])
    version = lake.judges()[0].version
    facts = {"rubric": "completion", "reasoning": AWKWARD, "judge_version": version}
    store_verdicts(lake, [a_verdict(run, score, **facts) for run, score in graded])
    for run, score in graded[:12]:
        lake.add_grade(
            run.run_id, reviewer="ada", stars=5 if score or run is graded[1][0] else 1, random=True
        )
    return open_app(lake)


def test_an_analyst_goes_from_a_mover_to_its_cause_a_candidate_and_the_judge(app):
    errors = []
    app.page.on("pageerror", lambda error: errors.append(error))
    app.visit(window="7d").click("Explain").shows("fell from 1.00 to 0.50")
    assert f'Runs with context.tier "{AWKWARD}" got worse' in app.text()
    expect(app.page.locator(".stVegaLiteChart .marks")).to_be_visible()
    app.click("context.tier =").shows("36 runs")

    app.visit("candidates").shows(f"billing: {AWKWARD} against production")
    assert "worse" in app.text()
    assert "0 won, 0 tied, 12 lost" in app.text()
    expect(app.page.locator(".stVegaLiteChart .marks")).to_be_visible()

    app.visit("judge", judge="q", tab="agreement").shows("The score that people would give")
    assert "92%" in app.text()
    assert AWKWARD in app.text()
    app.click("Edit this judge").click("Compare with people").shows("Cost per run")
    assert "which version is closer to people, on 12 runs" in app.text()
    assert errors == []
