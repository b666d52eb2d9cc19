"""Getting files in, giving stars, and reading how far a judge agrees, in a real browser on one lake."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

import verdictlake
from pipelines.run import Step
from tests.support.browser import App, serving_lake
from tests.support.rows import a_run, a_verdict, add_verdicts, store_runs, store_verdicts

END = {"end": "2026-12-02"}
CONFIG = {
    "judges": [{"name": "done", "builtin": "completion"}],
    "rules": [{"name": "by-hand", "agents": ["*"], "judges": ["done"], "trigger": "manual"}],
}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = verdictlake.Lake(tmp_path_factory.mktemp("believing") / "lake")
    lake.apply(CONFIG)
    return lake


@pytest.fixture(scope="module")
def app(browser, lake, tmp_path_factory):
    with serving_lake(lake.path, log=tmp_path_factory.mktemp("log") / "app.log") as url:
        yield App(browser, url)


def read_files(app, files):
    app.page.locator("input[type=file]").last.set_input_files(files)
    expect(app.page.get_by_role("button", name="Read the files")).to_be_enabled()
    return app.settle().click("Read the files")


def test_an_uploaded_folder_is_read_as_the_command_would_read_it(app, lake, tmp_path):
    for agent in ("north", "south"):
        (tmp_path / "logs" / agent).mkdir(parents=True)
        (tmp_path / "logs" / agent / "2026-12-01.jsonl").write_text('{"input": "Hi", "output": "Hello"}\n')
    (tmp_path / "logs" / "README.md").write_text("Exports of December.\n")
    read_files(app.visit("import"), tmp_path / "logs").shows("2 runs added.")
    assert sorted(lake.sql("select agent from runs where input = 'Hi'")["agent"]) == ["north", "south"]


def test_grades_under_other_column_names_lead_to_every_judges_agreement(app, lake, tmp_path):
    runs = add_verdicts(lake, [1.0, 0.0] * 10, agent="marked", judge="sharp")
    store_verdicts(lake, [a_verdict(run, 1.0, judge="blunt") for run in runs])
    rows = [f"{run.run_id},kim,{stars}\n" for run, stars in zip(runs, [5, 1] * 10, strict=True)]
    (tmp_path / "marks.csv").write_text("".join(["run_id,reviewer,Mark\n", *rows]))
    read_files(app.visit("import", kind="grades", agent="marked"), tmp_path / "marks.csv").shows("no column")
    problem = app.page.locator(".vl-error").inner_text()
    assert problem.startswith("marks.csv: ") and "“Columns” stars=COLUMN" in problem
    app.fill("Columns", "stars=Mark").click("Read the files").shows("20 grades added")
    app.click("See the judges' agreement").shows("for a run as a whole")
    best, worst = app.page.locator(".vl-table tbody tr").all_inner_texts()
    assert "sharp" in best and "very good" in best
    assert "blunt" in worst and "poor" in worst
    app.visit("judge", judge="sharp", tab="gradings", **END).shows("Scores that were imported")


def test_stars_go_to_the_run_that_was_read_though_others_arrive_and_the_next_starts_at_its_top(app, lake):
    steps = [Step("llm", output=f"Turn {number}.") for number in range(40)]

    def arrive(count):
        runs = store_runs(lake, [a_run(agent="busy", steps=steps) for _ in range(count)])
        store_verdicts(lake, [a_verdict(run, 1.0) for run in runs])
        return runs

    (read,) = arrive(1)
    app.visit("review", agent="busy", **END).shows("drawn at random")
    arrive(100)
    main = app.page.locator(".stMain")
    main.evaluate("main => main.scrollTo(0, 900)")
    app.give_stars(2).shows("for the last run")
    graded = lake.sql("select run_id, stars from human_grades where is_random")
    assert graded.rows() == [(read.run_id, 2)]
    expect(main).to_have_js_property("scrollTop", 0)


def test_the_run_that_was_chosen_is_graded_though_another_has_its_input_and_a_third_arrives(app, lake):
    now = datetime.now(UTC)
    store_runs(lake, [a_run(now, run_id=name, agent="twins", input="Same") for name in ("one", "two")])
    app.visit("judge", judge="done", agent="twins", tab="gradings").choose("Grade a run", "(one)")
    store_runs(lake, [a_run(now, agent="twins")])
    app.click("Grade it").shows("1 grading completed")
    assert lake.sql("select run_id from verdicts where judge = 'done'").item() == "one"


@pytest.mark.parametrize(("path", "label"), [("edit-judge", "Instructions"), ("new-campaign", "Name")])
def test_a_draft_keeps_what_was_typed_just_before_a_link_was_clicked(app, path, label):
    field = app.visit(path).page.get_by_label(label, exact=True)
    field.fill("Typed last.")
    app.click("Settings").page.go_back()
    expect(field).to_have_value("Typed last.")
