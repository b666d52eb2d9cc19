"""The pages that only read, in a real browser, on one lake."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

import verdictlake
from pipelines.run import Step
from tests.support.browser import App, serving_lake
from tests.support.rows import a_run, a_verdict, add_verdicts, store_runs, store_verdicts

END = {"end": "2026-12-02"}
MONEY = "Was $40, now $25 for plan_a_b <b>"
MARKUP = "![x](/fetched.png) <img src=/fetched.png> **$a$**"
AWKWARD = 'He said "no", twice\nC:\\new'


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = verdictlake.Lake(tmp_path_factory.mktemp("reading") / "lake")
    add_verdicts(lake, [1.0], at="2026-12-01T23:30:00Z", agent="clock")
    add_verdicts(lake, [0.0] * 3, at="2026-12-02T00:30:00Z", agent="clock")
    add_verdicts(lake, [1.0] * 40, at="2026-10-20T12:00:00Z")
    for day in (20, 21, 23, 24):
        add_verdicts(lake, [0.2] * 10, at=f"2026-11-{day}T12:00:00Z")
    steps = [
        Step("tool", f"tool_{number}", {"n": number}, f"result {number} " * 50, duration_ms=number)
        for number in range(1, 601)
    ]
    steps[6].error = "Timed out."
    money, awkward, formula, long = store_runs(
        lake,
        [
            a_run(
                run_id="money",
                agent=MARKUP,
                input=MARKUP,
                output=MONEY,
                version=MARKUP,
                steps=[Step("tool", MARKUP, MARKUP, MARKUP)],
            ),
            a_run(run_id="awkward", agent="export", output=AWKWARD, context={"note": 'a "b", c'}),
            a_run(run_id="formula", agent="export", output="=1+1"),
            a_run(run_id="long", agent="long", steps=steps),
        ],
    )
    store_verdicts(
        lake,
        [
            _reviewed(money, MONEY, "output", judge=MARKUP, rubric=MARKUP),
            _reviewed(long, "result 550", "step 550"),
            a_verdict(awkward, 0.5),
            a_verdict(formula, 1.0),
        ],
    )
    lake.add_grade("money", MARKUP, 2, note=MONEY)
    return lake


def _reviewed(run, quote, place, **fields):
    evidence = [
        {"quote": quote, "is_found": True, "place": place},
        {"quote": "Never said.", "is_found": False},
    ]
    criterion = {
        "name": "correct",
        "status": "partial",
        "points": 1,
        "max_points": 10,
        "reasoning": MONEY,
        "evidence": evidence,
    }
    return a_verdict(run, 0.1, points=1, max_points=10, reasoning=MONEY, criteria=[criterion], **fields)


@pytest.fixture(scope="module")
def url(browser, lake, tmp_path_factory):
    with serving_lake(lake.path, log=tmp_path_factory.mktemp("log") / "app.log") as url:
        yield url


@pytest.fixture(scope="module")
def app(browser, url):
    return App(browser, url, timezone_id="America/Los_Angeles")


def points(app):
    marks = app.page.locator('.mark-symbol.role-mark [aria-label*="Mean"]')
    expect(marks.first).to_be_visible()
    return marks


def downloaded(app, button):
    with app.page.expect_download() as download:
        app.page.get_by_role("button", name=button).click()
    return list(csv.DictReader(io.StringIO(download.value.path().read_bytes().decode(), newline="")))


def test_a_drop_leads_to_its_runs_and_filters_survive_a_reload_and_a_change_of_page(app):
    app.visit(**END).click("billing · accuracy").shows("1 to 25 of 40 runs")
    assert app.params() == END | {"agent": "billing", "rubric": "accuracy", "sort": "worst"}
    app.click("Next").shows("26 to 40 of 40 runs")
    app.page.reload()
    app.shows("26 to 40 of 40 runs").click("Overview")
    assert app.params() == END | {"agent": "billing", "rubric": "accuracy"}
    app.page.get_by_role("radio", name="90d").click()
    app.shows("accuracy 0.60").page.go_back()
    app.shows("accuracy 0.20")


def test_the_weakest_rubric_says_how_few_scores_it_rests_on(app):
    tile = app.visit(agent="clock", **END).page.locator(".vl-tile", has_text="Weakest rubric")
    expect(tile).to_contain_text("4 scores")


def test_runs_before_the_window_are_offered(app):
    app.visit(end="2030-01-01").shows("all lie before this window").click("Show 2026").shows("Weakest rubric")
    assert app.params() == END | {"window": "90d"}


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Tokyo"])
def test_the_chart_labels_the_same_days_in_any_browser_and_a_point_leads_to_its_runs(browser, url, zone):
    app = App(browser, url, timezone_id=zone).visit(agent="clock", window="7d", **END).shows("accuracy 0.25")
    first, second = (point.get_attribute("aria-label") for point in points(app).all())
    assert "2026-12-01" in first and "Mean: 1.00" in first
    assert "2026-12-02" in second and "Mean: 0.00" in second
    points(app).last.click()
    app.shows("3 runs")
    assert app.params()["day"] == "2026-12-02"
    app.visit(agent="clock", tz="Asia/Tokyo", **END)
    expect(points(app)).to_have_count(1)
    app.page.context.close()


def test_a_crowded_chart_draws_the_points_of_the_day_under_the_pointer(open_app, tmp_path):
    crowded, start = verdictlake.Lake(tmp_path / "crowded"), datetime(2026, 9, 4, tzinfo=UTC)
    runs = store_runs(crowded, [a_run(start + timedelta(days=day)) for day in range(90)])
    scores = {"accuracy": 0.2, "policy": 0.5, "tone": 0.8}
    store_verdicts(
        crowded, [a_verdict(run, scores[name], judge=name, rubric=name) for run in runs for name in scores]
    )
    app = open_app(crowded).visit(window="90d", **END)
    expect(points(app)).to_have_count(3)
    bar = app.page.locator('.mark-rect [aria-label*="2026-10-15"]').bounding_box()
    app.page.mouse.move(bar["x"] + bar["width"] / 2, bar["y"] - 20)
    expect(points(app)).to_have_count(6)
    app.page.locator('.mark-symbol [aria-label*="2026-10-15"][aria-label*="policy"]').click()
    app.shows("1 run")
    assert app.params().items() >= {"day": "2026-10-15", "rubric": "policy"}.items()


def test_a_campaigns_run_is_not_picked_and_links_only_to_pages_that_exist(open_app, tmp_path):
    tested = verdictlake.Lake(tmp_path / "tested")
    answer = a_run(run_id="answer", agent="target", arm="campaign", campaign_id="rollout-1", version="v1")
    _, chosen = store_runs(tested, [answer, a_run(run_id="chosen")])
    store_verdicts(tested, [a_verdict(answer, 0.5, judge="temporal", sample_percent=None)])
    store_verdicts(tested, [a_verdict(chosen, 0.5, sample_percent=None, is_picked=True)])
    app = open_app(tested).visit("eval", run="chosen").shows("picked")
    assert "picked" not in app.visit("eval", run="answer").shows("temporal").text()
    links = app.page.locator('.stMain a[href^="./"]').all()
    assert [link.get_attribute("href") for link in links] == ["./campaigns?id=rollout-1"]


def test_a_line_breaks_at_a_day_with_no_verdict(app):
    app.visit("agent", agent="billing", **END).shows("Worst runs")
    expect(points(app)).to_have_count(4)
    expect(app.page.locator(".mark-line.role-mark path")).to_have_count(2)


def test_text_from_logs_judges_and_people_stays_text_on_every_page(app):
    requests = []
    app.page.on("request", lambda request: requests.append(request.url))
    app.visit("eval", run="money")
    for part in (".vl-answer mark", ".vl-criteria b ~ .vl-text", ".vl-quote .vl-text", ".vl-grade .vl-text"):
        assert app.page.locator(part).first.inner_text() == MONEY
    assert "not found in the run" in app.text()
    for path in ("runs", "judge", "review", "agent", ""):
        app.visit(path, agent=MARKUP, judge=MARKUP, **END)
        assert MARKUP in app.text()
        assert MONEY in app.text() or path in ("judge", "")
        assert not app.page.locator(".stMain img, .katex").count()
    points(app).first.hover()
    expect(app.page.locator("#vg-tooltip-element")).to_contain_text(MARKUP)
    assert [url for url in requests if url.endswith("/fetched.png") and "?" not in url] == []
    assert all(url.startswith((app.url, "blob:", "data:")) for url in requests)


def test_a_widgets_label_gains_no_link_arrow_or_logo(app):
    label = "a -> b <= c :streamlit: www.example.com a@example.com https://example.com"
    choice = app.visit(window=label).page.get_by_role("radio").last
    assert choice.inner_text().replace("\N{WORD JOINER}", "") == label
    assert not choice.locator("a, img").count()


def test_downloads_come_back_through_a_csv_reader_and_hold_no_formula(app):
    query = "select * from runs where agent = 'export' order by run_id"
    for path, params, button in (
        ("runs", END | {"agent": "export"}, "Export"),
        ("sql", {"query": query}, "Download"),
    ):
        awkward, formula = downloaded(app.visit(path, **params), button)
        assert awkward["output"] == AWKWARD
        assert json.loads(awkward["context"]) == {"note": 'a "b", c'}
        assert formula["output"] == "'=1+1"


def test_a_long_run_opens_at_its_errors_and_leads_to_the_evidence(app):
    app.visit("eval", run="long").shows("Steps 1 to 500 of 600")
    expect(app.page.locator(".vl-step[open]")).to_have_count(2)
    app.click("step 550")
    expect(app.page.locator("#vl-step-550 mark")).to_be_in_viewport()
    app.click("Next").shows("tool_600")


def test_search_narrows_the_list_and_an_eval_steps_through_it(app):
    app.visit("runs", **END).fill("Search", "PLAN_A_B").shows("2 runs")
    app.page.locator(".vl-run").first.click()
    app.shows("What moved the score").click("Next").shows("Human grades")
    assert app.params()["run"] == "money"
    app.click("Back to the list").shows("2 runs")


@pytest.mark.parametrize(
    ("path", "params", "sentence"),
    [
        ("", {"window": "soon"}, 'The window "soon" is not a number of days'),
        ("eval", {"run": "nope"}, 'The lake has no run "nope"'),
        ("agent", {"agent": "biling"}, 'Did you mean "billing"?'),
        ("sql", {"query": "select nope from runs"}, "nope"),
    ],
)
def test_an_error_is_a_sentence(app, path, params, sentence):
    expect(app.visit(path, **params).page.locator(".vl-error")).to_contain_text(sentence)
    assert "Traceback" not in app.text()


def test_the_sql_page_limits_rows_and_reads_no_other_file(app, tmp_path):
    app.visit("sql").fill("Query", "select range as n, n * 2 as twice from range(9000)").click("Run").shows(
        "The first 5,000 rows"
    )
    (tmp_path / "private.csv").write_text("word\nswordfish\n")
    app.fill("Query", f"select * from '{tmp_path}/private.csv'").click("Run")
    expect(app.page.locator(".vl-error")).to_be_visible()
    assert "swordfish" not in app.page.content()
