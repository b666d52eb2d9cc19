import json

from playwright.sync_api import expect

from tests.campaigns.agents import asking, campaign, has_answers, model, saved, wait_until

TRICKY = "Was $40, now $25 for plan_a_b <b>"


def tick(app, label):
    app.page.get_by_test_id("stCheckbox").filter(has_text=label).locator("label").click()
    app.settle()


def test_a_campaign_goes_from_the_wizard_to_a_shared_report(lake, tmp_path, open_app):
    tests = asking("easy", "skipped", "hard", tags="kept", context={"folder": str(tmp_path)})
    (tmp_path / "mine.yaml").write_text(json.dumps([*tests, *asking("untagged")]))
    lake.register_campaign(saved(tmp_path, campaign("held", tests=["mine.yaml"])))

    app = open_app(lake).visit("campaigns").click("New campaign")
    app.click("Next").shows("Give the campaign a name.")
    app.fill("Name", "rollout").choose("Configured targets", "held").page.keyboard.press("Escape")
    app.click("Next").shows("It needs a grader model.")
    expect(app.page.get_by_role("checkbox", name="routing")).to_be_disabled()
    tick(app, "ttft")
    app.click("Next")
    tick(app, "mine (4 tests)")
    app.choose("Tags", "kept").page.keyboard.press("Escape")
    app.shows("3 tests ticked")
    tick(app, "skipped")
    app.fill("Prompt", TRICKY).click("Add the test").shows("3 tests ticked")
    app.click("Back").click("Next").shows("3 tests ticked")
    app.click("Next").shows("Estimated cost")
    assert not (tmp_path / "asked").exists()
    app.click("Run the campaign").shows("Asking and grading")
    app.page.close()

    wait_until(lambda: has_answers(lake, 2))
    app = open_app(lake).visit("campaigns").click("rollout-").shows("2 of 3 answers")
    app.click("Cancel").shows("The campaign is cancelled")
    (tmp_path / "go").touch()
    app.click("Resume").shows("completed").shows(TRICKY)
    assert sorted((tmp_path / "asked").read_text().split()) == ["easy", "hard", "hard"]
    assert "ttft" not in app.text()

    with app.page.expect_download() as download:
        app.click("JSON")
    exported = json.loads(download.value.path().read_bytes()) | {"campaign_id": "shared"}
    app.visit("campaigns")
    for content, shown in (("{", "Nothing was imported"), (json.dumps(exported), "Test score")):
        file = {"name": "report.json", "mimeType": "application/json", "buffer": content.encode()}
        app.page.locator("input[type=file]").set_input_files(file)
        app.shows(shown)
    app.shows("Campaign shared").click("easy").shows("string_content 100%")
    app.click("Open the run").click("Add to test set").shows('Added to the test set "from-production"')
    app.visit("compare-campaigns").shows("Tests that got worse")


def test_a_resume_from_the_page_keeps_the_cap_until_it_is_raised(lake, provider, open_app):
    priced = model(provider, price={"input": 0, "output": 100}, max_tokens=100)
    lake.run_campaign(campaign(priced, tests=asking(*"abc")), max_cost=0.015)
    app = open_app(lake).visit("campaigns").click("trial-").click("Resume").shows("the cap of $0.005")
    assert provider.calls == 1
    app.fill("Resume until it has cost, in all (USD)", "1").click("Resume").shows("completed")
    assert provider.calls == 3
