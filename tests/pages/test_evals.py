import random
from datetime import UTC, datetime, timedelta

import pytest

from pipelines.run import Step
from tests.support.rows import a_run, a_verdict, add_verdicts, store_runs, store_verdicts
from verdictlake import VerdictlakeError
from verdictlake.api.run_list import RunList

MONEY = "Was $40, now $25 for plan_a_b <b>"


def ids(frame):
    return frame["run_id"].to_list()


def test_pages_of_a_list_follow_each_runs_lowest_score_with_no_gap_or_repeat(lake):
    draw = random.Random(5)
    start = datetime(2026, 12, 1, tzinfo=UTC)
    runs = store_runs(lake, [a_run(start + timedelta(hours=draw.randrange(48))) for _ in range(1_100)])
    scores = {run.run_id: [draw.choice([0, 0.5, 1]) for _ in "ab"] for run in runs}
    store_verdicts(
        lake,
        [
            a_verdict(run, score, judge=judge)
            for run in runs
            for judge, score in zip("ab", scores[run.run_id], strict=True)
        ],
    )
    for sort, sign in (("worst", 1), ("best", -1)):
        listed = RunList(lake.store.snapshot(), None, sort=sort)
        paged = [run_id for offset in range(0, 1_200, 300) for run_id in ids(listed.rows(300, offset))]
        order = sorted(
            runs, key=lambda run: (sign * min(scores[run.run_id]), -run.started_at.timestamp(), run.run_id)
        )
        assert paged == [run.run_id for run in order]
        assert listed.count() == 1_100


def test_failed_not_applicable_and_ungraded_runs_are_listed_apart_from_zeros(lake):
    zero, failed, skipped = add_verdicts(lake, [0.0, "failed", "not_applicable"])
    (ungraded,) = store_runs(lake, [a_run()])
    assert ids(lake.runs())[0] == zero.run_id
    assert lake.runs()["score"].to_list() == [0.0, None, None]
    assert ids(lake.runs(show="failed")) == [failed.run_id]
    assert ids(lake.runs(show="ungraded")) == [ungraded.run_id]
    assert set(ids(lake.runs(show="all"))) == {run.run_id for run in (zero, failed, skipped, ungraded)}


def test_a_slice_narrows_both_the_runs_and_their_verdicts(lake):
    (run,) = add_verdicts(lake, [0.9])
    store_verdicts(lake, [a_verdict(run, 0.1, judge="style", rubric="tone")])
    add_verdicts(lake, [0.0], agent="search")
    add_verdicts(lake, [0.0], at="2026-10-01T12:00:00Z")
    (candidate,) = add_verdicts(lake, [0.0], arm="cheaper")
    view = lake.slice(end="2026-12-01", agent="billing", rubric="accuracy")
    assert lake.runs(view).select("run_id", "rubric", "score").rows() == [(run.run_id, "accuracy", 0.9)]
    assert ids(lake.runs(view, arm="cheaper")) == [candidate.run_id]
    assert len(lake.runs(view, arm=None)) == 2


def test_a_day_is_counted_in_the_slices_zone(lake):
    add_verdicts(lake, [1.0], at="2026-12-01T23:30:00Z")
    add_verdicts(lake, [0.0] * 3, at="2026-12-02T00:30:00Z")
    assert len(lake.runs(day="2026-12-02")) == 3
    assert len(lake.runs(lake.slice(tz="Asia/Tokyo"), day="2026-12-02")) == 4


@pytest.mark.parametrize("search", ["łÓdŹ", "100% (a_b)", "get_charges", "it's made up", "R-7"])
def test_search_is_literal_in_any_case_and_reaches_steps_and_reasons(lake, search):
    steps = [Step("tool", "get_charges")]
    wanted = a_run(run_id="r-7", input="To Łódź", output="100% (a_b)", steps=steps)
    other = a_run(run_id="other", output="100 percent axb")
    store_runs(lake, [wanted, other])
    store_verdicts(lake, [a_verdict(wanted, 0.0, reasoning="It's made up."), a_verdict(other, 0.0)])
    assert ids(lake.runs(search=search)) == ["r-7"]


@pytest.mark.parametrize(
    "where", ["version=v2", "tools=find", "context.tier=3", "context.a.b=x", "context.c.d=y=z"]
)
def test_a_condition_picks_runs_by_a_field(lake, where):
    context = {"tier": 3, "a": {"b": "x"}, "c.d": "y=z"}
    store_runs(
        lake, [a_run(run_id="yes", version="v2", context=context, steps=[Step("tool", "find")]), a_run()]
    )
    assert ids(lake.runs(show="all", where=where)) == ["yes"]


@pytest.mark.parametrize(
    "bad", [{"sort": "up"}, {"show": "some"}, {"where": "colour=red"}, {"day": "soon"}, {"offset": -1}]
)
def test_a_bad_choice_is_an_error_in_words(lake, bad):
    add_verdicts(lake, [1.0])
    with pytest.raises(VerdictlakeError):
        lake.runs(**bad)


def test_an_evals_headline_is_its_lowest_standing_verdict(lake):
    (run,) = add_verdicts(lake, [0.1])
    store_verdicts(lake, [a_verdict(run, 0.9), a_verdict(run, 0.4, judge="r", rubric="recall")])
    found = lake.eval(run.run_id)
    assert (found.headline["rubric"], found.headline["score"]) == ("recall", 0.4)
    assert [review.judge for review in found.reviews] == ["r", "q"]
    with pytest.raises(VerdictlakeError, match='no run "nope"'):
        lake.eval("nope")


def test_the_review_queue_owes_nothing_to_scores_and_drops_what_the_reviewer_graded(lake):
    runs = store_runs(lake, [a_run(run_id=f"r{number}") for number in range(200)])
    store_verdicts(lake, [a_verdict(run, float(number >= 100)) for number, run in enumerate(runs)])
    view = lake.slice(end="2026-12-01")
    queue = lake.review_queue(view, "ana", limit=60)
    assert 18 <= sum(int(run_id[1:]) >= 100 for run_id in queue) <= 42
    lake.add_grade(queue[0], "ana", 4)
    assert lake.review_queue(view, "ana", limit=59) == queue[1:]
    assert queue[0] in lake.review_queue(view, "ben", limit=200)


def test_a_notebook_shows_a_lake_a_run_and_an_eval_with_their_text_as_text(lake):
    (run,) = store_runs(lake, [a_run(agent="<i>billing", output=MONEY)])
    store_verdicts(lake, [a_verdict(run, 0.25, reasoning=MONEY)])
    escaped = MONEY.replace("<b>", "&lt;b&gt;")
    assert "&lt;i&gt;billing" in lake._repr_html_()
    assert escaped in lake.run(run.run_id)._repr_html_()
    shown = lake.eval(run.run_id)._repr_html_()
    assert "accuracy <b>0.25</b>" in shown
    assert MONEY not in shown
    assert "mathjax_ignore" in shown


def test_the_whole_window_reaches_the_first_run_in_the_reporting_zone(lake):
    add_verdicts(lake, [1.0], at="2026-11-30T23:30:00Z")
    add_verdicts(lake, [0.0], at="2026-12-02T12:00:00Z")
    assert lake.whole_window("2026-12-02") == "3d"
    assert lake.whole_window("2026-12-02", "Asia/Tokyo") == "2d"
    assert lake.whole_window("2020-01-01") == "1d"


def test_a_row_gives_the_reasons_for_lost_points_when_its_lowest_score_has_none(lake):
    silent, explained = add_verdicts(lake, [0.0, 0.1], reasoning=None)
    fine = a_verdict(silent, 1.0, judge="b", reasoning="Fine.")
    store_verdicts(lake, [fine, a_verdict(explained, 0.5, judge="b", reasoning="Half.")])
    assert lake.runs()["reasoning"].to_list() == [None, "Half."]


def test_an_answer_shows_once_with_a_quoted_number_marked_where_it_stands_alone(lake):
    answer = "In 2025, 3.25 became 25."
    steps = [Step("llm", output=answer), Step("other", "user", "Thanks.")]
    (run,) = store_runs(lake, [a_run(output=answer, steps=steps)])
    evidence = [{"quote": "25", "is_found": True, "place": "output"}]
    criteria = [{"name": "correct", "status": "fail", "points": 0, "max_points": 10, "evidence": evidence}]
    store_verdicts(lake, [a_verdict(run, 0.0, points=0, max_points=10, criteria=criteria)])
    shown = lake.eval(run.run_id)._repr_html_()
    assert shown.count("In 2025") == 1
    assert shown.index("In 2025, 3.25 became <mark>25</mark>.") < shown.index("Thanks.")


def test_a_quote_is_marked_however_its_json_was_spaced_and_survives_shortening(lake):
    steps = [
        Step("tool", "find", output='{"city":"Łódź","price":40.00}'),
        Step("tool", "read", output="a" * 90_000 + " a red door " + "b" * 90_000),
    ]
    (run,) = store_runs(lake, [a_run(steps=steps)])
    quotes = {'"city":"Łódź"': "step 1", "A red door": "step 2"}
    evidence = [{"quote": quote, "is_found": True, "place": place} for quote, place in quotes.items()]
    criteria = [{"name": "correct", "status": "fail", "points": 0, "max_points": 10, "evidence": evidence}]
    store_verdicts(lake, [a_verdict(run, 0.0, points=0, max_points=10, criteria=criteria)])
    shown = lake.eval(run.run_id)._repr_html_()
    assert "<mark>&#34;city&#34;: &#34;Łódź&#34;</mark>" in shown
    assert "40.00" in shown
    assert "<mark>a red door</mark>" in shown
    assert "characters are left out" in shown
    assert len(shown) < 60_000
