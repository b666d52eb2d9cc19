"""An analyst's day in a real browser, with no terminal and no copied id."""

import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.browser import App, serving_lake
from tests.support.provider import Provider, marks, prompt_of
from tests.support.rows import add_verdicts

WRONG = "Was $40, now $25 for plan_a_b <b>"
HOUSE_RULE = "A discount needs an approval id."


def logs():
    """Six weeks of answers, which go wrong in the last ten days."""
    for number in range(84):
        days_ago = number // 2 if number < 20 else 30 + number % 20
        started_at = datetime.now(UTC) - timedelta(days=days_ago, minutes=number + 1)
        run = {
            "run_id": f"r{number}",
            "started_at": started_at.isoformat(),
            "input": f"What does plan {number} cost?",
        }
        steps = [{"kind": "tool", "name": "get_price", "input": {"plan": number}, "output": "40.00"}]
        yield json.dumps(run | {"steps": steps, "output": WRONG if days_ago < 10 else "It costs $40."})
    yield "{broken"


def judge(request):
    prompt = prompt_of(request)
    if WRONG not in prompt:
        return None
    reply = marks(request, 0.0 if HOUSE_RULE in prompt else 0.2)
    for criteria in reply["rubrics"].values():
        for mark in criteria.values():
            mark.update({name: [WRONG] for name, value in mark.items() if value == []})
            mark.update(
                {name: "No tool gave a discount." for name, value in mark.items() if value == "It holds."}
            )
    return reply


@pytest.fixture
def provider():
    with Provider(judge) as provider:
        yield provider


@pytest.mark.timeout(900)
def test_from_a_missing_lake_to_a_better_rubric_and_a_link_for_a_colleague(browser, lake, provider, tmp_path):
    upload = {
        "name": "billing-2026-12-01.jsonl",
        "mimeType": "text/plain",
        "buffer": "\n".join(logs()).encode() + b"\n",
    }
    settings = {
        "OPENAI_BASE_URL": provider.url,
        "OPENAI_API_BASE": provider.url,
        "OPENAI_API_KEY": "for-tests",
    }
    with serving_lake(lake.path, log=tmp_path / "app.log", env=settings) as url:
        app = App(browser, url).visit().shows("There is no lake at")
        app.page.locator("input[type=file]").first.set_input_files(upload)
        app.settle().click("Read the files").shows("84 runs added, 1 rejected")
        app.click("Read the files").shows("0 runs added")

        app.click("Grade them").click("New judge").fill("Model", "openai/gpt-6-luna")
        app.click("Try on five recent runs").shows("correctness 0.20")
        assert lake.sql("select count(*) from verdicts").item() == 0
        app.click("Save judge").shows("would have sampled")
        app.page.get_by_role("radio", name="100%").click()
        app.shows("a day").click("Save rule").click("Grade earlier runs").click("Estimate")
        expect(app.page.get_by_test_id("stPopoverBody")).to_contain_text("84")
        app.click("Grade them").shows("84 gradings completed, 0 failed")

        app.click("See the scores").shows("▼ 0.80").click("billing · correctness")
        app.page.locator(".vl-run").first.click()
        app.shows("No tool gave a discount.")
        assert app.page.locator(".vl-answer mark").inner_text() == WRONG
        link = app.page.url

        app.click("correctness").click("Config and versions").click("Edit this judge")
        app.fill("Instructions", HOUSE_RULE).click("Try on its five worst").shows("correctness 0.00")
        app.click("What does plan").page.go_back()
        expect(app.page.get_by_label("Instructions", exact=True)).to_have_value(HOUSE_RULE)
        app.settle().click("Save judge").shows("is saved")

        colleague = App(browser, url)
        colleague.page.goto(link)
        colleague.shows("correctness 0.20").click("Grade again").shows("History: 1 other grading")
        assert "correctness 0.00" in colleague.page.locator(".vl-headline").inner_text()

        assert "correctness 0" not in colleague.click("Review").shows("drawn at random").text()
        colleague.give_stars(1).shows("The judges gave it correctness 0.")
        for each in (app, colleague):
            each.page.context.close()
    assert lake.sql("select stars, is_random from human_grades").rows() == [(1, True)]
    actions = lake.sql("select action from audit")["action"].to_list()
    assert (actions.count("logs uploaded"), actions.count("grading started")) == (1, 1)
    assert lake.sql("select distinct agent from runs").item() == "billing"


def test_the_forms_validate_like_apply_keep_what_a_file_set_and_lose_no_colleagues_edit(
    lake, open_app, provider
):
    add_verdicts(lake, [1.0])
    filters = [
        {"field": "context.tier", "op": "equals", "value": "3"},
        {"field": "context.seats", "op": "equals", "value": 3},
    ]
    rule = {"name": "everyday", "agents": ["*"], "judges": ["q"], "sample_percent": 12.5, "filters": filters}
    lake.apply({"judges": [provider.judge(params={"temperature": 0}, alert={"below": 0.6})], "rules": [rule]})
    before = lake.config()
    ana, ben = open_app(lake), open_app(lake)
    ana.visit("edit-rule", name="everyday").click("Save rule").shows("is saved")
    ana.visit("edit-judge", name="q").click("Save judge").shows("is saved")
    assert lake.config() == before

    ana.visit("edit-judge", name="q").fill("Points", "0").click("Save judge").shows("max_points")
    ana.fill("Points", "8").fill("Model", "openai/other").click("Save judge").shows("only from a file")
    ana.fill("Model", "openai/house-judge").click("Add a criterion").click("Save judge").shows("criteria")
    ben.visit("edit-judge", name="q").fill("Instructions", "Ben's.").click("Save judge").shows("is saved")
    ana.page.get_by_role("button", name="Remove").last.click()
    ana.settle().click("Save judge").shows("after you opened it. Nothing was saved.")
    (saved,) = lake.config().judges
    assert (saved.instructions, saved.rubrics[0].criteria[0].max_points) == ("Ben's.", 10)


def test_a_folder_of_real_exports_leads_to_the_weakest_agent_its_faults_and_the_judges_agreement(
    lake, open_app, shared_data, tmp_path
):
    folder = tmp_path / "exports"
    shutil.copytree(shared_data / "logs/langfuse", folder / "langfuse", copy_function=shutil.copyfile)
    shutil.copyfile(shared_data / "logs/trajectories/tau_airline_gpt4o.json", folder / "airline.json")
    (folder / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    app = open_app(lake).visit().shows("There is no lake at")
    app.page.locator("input[type=file]").last.set_input_files(folder)
    expect(app.page.get_by_role("button", name="Read the files")).to_be_enabled()
    app.settle().click("Read the files").shows("54 runs added.")
    app.click("Grade them").click("Grade with the free graders").shows("completed, 0 failed")
    app.click("See the scores").shows("agents have no verdict in this window").click("Show all time")
    assert "no verdict in this window" not in app.text()

    app.page.locator(".vl-table a").first.click()
    app.shows("Where it loses points")
    assert app.params() == {"window": "all", "agent": "airline"}
    app.click("tool_selection").shows("Never called.").page.locator(".vl-run").first.click()
    app.shows("What moved the score").give_stars(1).shows("Your grade is saved")
    app.click("tool_selection").click("Agreement with people").shows("Within one star")

    add_verdicts(lake, [0.0], at=datetime.now(UTC), agent="newcomer")
    app.visit().shows("newcomer")


def test_grading_works_again_and_again_inside_a_notebooks_running_loop(lake, provider):
    lake.apply(
        {
            "judges": [provider.judge()],
            "rules": [{"name": "all", "agents": "*", "judges": "q", "sample_percent": 100}],
        }
    )
    cells = f"""
import asyncio
original = dict(vars(asyncio))
import polars, verdictlake

async def cell(text):
    lake = verdictlake.Lake({lake.path!r})
    lake.ingest(polars.DataFrame({{"input": [text], "output": ["Yes."]}}), agent="billing")
    print(lake.grade().completed)

async def notebook():
    await cell("One?")
    await cell("Two?")

asyncio.run(notebook())
assert all(vars(asyncio)[name] is value for name, value in original.items())
"""
    done = subprocess.run([sys.executable, "-c", cells], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, ["1", "1"]), done.stderr
