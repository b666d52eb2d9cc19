import os
from datetime import UTC, date, datetime
from importlib.resources import files
from zoneinfo import ZoneInfo, reset_tzpath

import pytest

from tests.support.rows import a_run, a_verdict, add_verdicts, store_runs, store_verdicts
from verdictlake import VerdictlakeError


def december(lake, **filters):
    return lake.slice(window="7d", end="2026-12-02", **filters)


def tiles(lake, **filters):
    return december(lake, **filters).tiles().row(0, named=True)


def test_a_failure_is_not_a_zero(lake):
    add_verdicts(lake, [1.0, 0.0, "failed", "not_applicable"])
    add_verdicts(lake, ["failed", "failed"], at="2026-12-02T12:00:00Z")
    counts = {"evals": 6, "verdicts": 2, "failed": 3, "not_applicable": 1, "weakest_mean": 0.5}
    assert tiles(lake).items() >= counts.items()
    view = december(lake)
    assert view.daily().select("day", "mean", "n").rows() == [(date(2026, 12, 1), 0.5, 2)]
    assert view.evaluators().select("n", "mean", "failed", "not_applicable").rows() == [(2, 0.5, 3, 1)]


def test_a_failed_grading_counts_once_whatever_its_rubrics(lake):
    (run,) = store_runs(lake, [a_run()])
    store_verdicts(lake, [a_verdict(run, "failed", rubric=name, grading_id="g") for name in "abc"])
    assert tiles(lake).items() >= {"failed": 1, "weakest_rubric": None, "weakest_mean": None}.items()
    assert december(lake).evaluators()["mean"].to_list() == [None] * 3


def test_a_verdict_falls_on_its_runs_day_in_the_reporting_zone(lake, cli):
    add_verdicts(lake, [1.0], at="2026-12-01T23:30:00Z")
    add_verdicts(lake, [0.0, 0.0, 0.0], at="2026-12-02T00:30:00Z")
    assert december(lake).daily()["n"].to_list() == [1, 3]
    assert tiles(lake)["weakest_mean"] == 0.25
    assert december(lake, tz="Asia/Tokyo").daily().select("day", "n").rows() == [(date(2026, 12, 2), 4)]
    in_tokyo = cli("report", "--end", "2026-12-02", "--json", env=os.environ | {"TZ": "Asia/Tokyo"}).stdout
    assert '"day": "2026-12-01"' in in_tokyo


def test_the_headline_is_the_lowest_rubric_not_an_average(lake):
    add_verdicts(lake, [1.0, 0.8], rubric="accuracy")
    add_verdicts(lake, [0.41], rubric="recall")
    assert tiles(lake).items() >= {"weakest_rubric": "recall", "weakest_mean": 0.41}.items()


def test_a_full_rule_for_hard_cases_fakes_no_drop(lake):
    add_verdicts(lake, [1.0] * 9 + [0.0], at="2026-11-22T12:00:00Z", sample_percent=10)
    add_verdicts(lake, [1.0] * 9, sample_percent=10)
    add_verdicts(lake, [0.0] * 10, sample_percent=100)
    mover = december(lake).movers().row(0, named=True)
    assert (mover["mean"], mover["delta"], mover["n"]) == (pytest.approx(0.9), 0, 19)


def test_a_judge_with_a_low_rate_does_not_outweigh_another(lake):
    add_verdicts(lake, [1.0], judge="rare", sample_percent=1)
    add_verdicts(lake, [0.0], judge="always")
    assert tiles(lake)["weakest_mean"] == 0.5


def test_a_picked_run_is_counted_for_its_judge_but_enters_no_trend(lake):
    add_verdicts(lake, [1.0], sample_percent=10)
    add_verdicts(lake, [0.0, "failed"], sample_percent=None, is_picked=True)
    assert tiles(lake).items() >= {"evals": 1, "picked": 2, "weakest_mean": 1.0}.items()
    assert december(lake).evaluators().select("n", "mean", "picked").rows() == [(1, 1.0, 1)]
    assert december(lake).activity().rows() == [("q", 3, 2, 1, 2, 10, 10)]


def test_a_judges_first_verdict_is_its_first_ever(lake):
    long_ago = datetime(2025, 1, 1, tzinfo=UTC)
    add_verdicts(lake, [1.0])
    add_verdicts(lake, [1.0], at=long_ago, agent="search", graded_at=long_ago)
    add_verdicts(lake, [1.0])
    add_verdicts(lake, [1.0], judge="young")
    rows = december(lake, agent="billing").evaluators()
    assert rows["first_graded_at"][0] == long_ago
    assert rows["is_new"].to_list() == [False, True]


def test_best_and_worst_runs_come_from_all_of_production(lake):
    (old,) = add_verdicts(lake, [0.1], at="2020-01-01T00:00:00Z", reasoning="Wrong.")
    middling, best = add_verdicts(lake, [0.5, 0.9])
    store_verdicts(lake, [a_verdict(old, 0.2, judge="second")])
    add_verdicts(lake, [0.0, 1.0], arm="candidate")
    add_verdicts(lake, ["failed", "not_applicable"])
    agent = lake.agent("billing")
    worst = agent.worst("accuracy", limit=2).select("run_id", "score", "reasoning")
    assert worst.rows() == [(old.run_id, 0.1, "Wrong."), (middling.run_id, 0.5, None)]
    assert agent.best("accuracy")["run_id"].to_list() == [best.run_id, middling.run_id, old.run_id]
    assert agent.rubrics() == ["accuracy"]
    with pytest.raises(VerdictlakeError, match='Did you mean "billing"'):
        lake.agent("biling")


def test_a_criterion_that_does_not_apply_enters_no_mean(lake):
    for correct, complete in [(10, None), (5, 1)]:
        criteria = [
            {"name": "correct", "points": correct, "max_points": 10},
            {"name": "complete", "points": complete, "max_points": 5},
        ]
        add_verdicts(lake, [0.5], criteria=criteria)
    rows = december(lake).criteria().select("criterion", "mean", "mean_points", "n", "not_applicable")
    assert rows.rows() == [("complete", 0.2, 1.0, 1, 1), ("correct", 0.75, 7.5, 2, 0)]


def test_a_slice_keeps_the_lake_as_it_stood(lake):
    add_verdicts(lake, [1.0])
    view = december(lake)
    add_verdicts(lake, [0.0])
    assert view.daily()["n"].to_list() == [1]


def test_an_empty_lake_has_empty_figures(lake):
    lake.store.create()
    view = december(lake)
    assert view.tiles().row(0) == (0, 0, 0, 0, 0, 0, None, None, None, None, 0)
    for name in (
        "daily",
        "rubrics",
        "agents",
        "movers",
        "evaluators",
        "changes_by_day",
        "criteria",
        "activity",
    ):
        assert getattr(view, name)().is_empty()
    assert view.offer() is None
    assert lake.names().agents == []


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"window": "0d"}, "number of days"),
        ({"window": "month"}, "number of days"),
        ({"window": "99999999d"}, "36500d"),
        ({"end": "31/12/2026"}, "such as 2026-12-31"),
        ({"end": "9999-12-31"}, "cannot end"),
        ({"tz": "Asia/Tokio"}, 'Did you mean "Asia/Tokyo"'),
        ({"tz": "Asia"}, "not known"),
        ({"tz": ""}, "not known"),
        ({"tz": "localtime"}, "not known"),
    ],
)
def test_a_bad_window_is_refused_with_advice(lake, bad, message):
    with pytest.raises(VerdictlakeError, match=message):
        lake.slice(**bad)


def test_the_search_for_extremes_goes_back_as_far_as_it_must(lake):
    history = {"01": [0.0, 0.3, 1.0], "02": [0.3, 0.9], "03": [0.5], "04": [0.3, 1.0], "05": [0.6, 1.0]}
    for month, scores in history.items():
        add_verdicts(lake, scores, at=f"2026-{month}-01T00:00:00Z")
    agent = lake.agent("billing")
    worst, best = (
        [(row["score"], row["started_at"].month) for row in rows.to_dicts()]
        for rows in (agent.worst("accuracy", 3), agent.best("accuracy", 2))
    )
    assert (worst, best) == ([(0.0, 1), (0.3, 4), (0.3, 2)], [(1.0, 5), (1.0, 4)])
    assert agent.worst("accuracy", judge="other").is_empty()


def test_criteria_named_after_each_runs_figures_count_as_one(lake):
    runs = store_runs(lake, [a_run() for _ in range(120)])
    store_verdicts(
        lake,
        [
            a_verdict(
                run,
                1.0,
                criteria=[{"name": name, "points": 1, "max_points": 1} for name in ("tone", run.run_id)],
            )
            for run in runs
        ],
    )
    assert december(lake).criteria()["n"].to_list() == [120, 120]


def marks(points, most=10):
    return [{"name": "correct", "points": points, "max_points": most}]


def test_points_stay_in_each_judges_own_scale(lake):
    add_verdicts(lake, [0.5], criteria=marks(5))
    add_verdicts(lake, [0.8], criteria=marks(80, 100), judge="second")
    rows = december(lake).criteria().select("judge", "mean_points", "max_points").rows()
    assert rows == [("q", 5, 10), ("second", 80, 100)]


def test_a_pair_verdict_stored_with_a_production_one_does_not_replace_it(lake):
    (run,) = store_runs(lake, [a_run()])
    store_verdicts(lake, [a_verdict(run, 1.0), a_verdict(run, 0.0, mode="pair")])
    assert tiles(lake).items() >= {"verdicts": 1, "weakest_mean": 1.0}.items()


def test_a_picked_run_is_not_among_the_trend_verdicts(lake):
    add_verdicts(lake, [1.0])
    add_verdicts(lake, [0.0], sample_percent=None, is_picked=True)
    assert lake.sql("select score from trend_verdicts")["score"].to_list() == [1.0]


# At any hour, at least one of these zones is on another date than UTC.
@pytest.mark.parametrize("tz", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_window_ends_on_today_in_the_reporting_zone(lake, tz):
    lake.store.create()
    before = datetime.now(ZoneInfo(tz)).date()
    assert before <= lake.slice(tz=tz).window.last_day <= datetime.now(ZoneInfo(tz)).date()


@pytest.mark.parametrize(("earlier", "later"), [("failed", 1.0), (1.0, "not_applicable")])
def test_a_mover_needs_a_real_score_in_both_windows(lake, earlier, later):
    add_verdicts(lake, [earlier], at="2026-11-22T12:00:00Z")
    add_verdicts(lake, [later])
    assert december(lake).movers().is_empty()


@pytest.mark.parametrize(("key", "name"), [("agent", "billing"), ("rubric", "accuracy"), ("judge", "q")])
def test_a_filter_gives_every_figure_as_if_the_rest_were_not_there(lake, key, name):
    def figures(view):
        names = ("tiles", "daily", "rubrics", "agents", "movers", "evaluators", "criteria", "activity")
        return {each: getattr(view, each)().to_dicts() for each in names}

    days = ("2026-11-22T12:00:00Z", "2026-12-01T12:00:00Z")
    for day in days:
        add_verdicts(lake, [1.0], at=day, criteria=marks(10))
    alone = figures(december(lake))
    for day in days:
        add_verdicts(lake, [0.0, "failed"], at=day, criteria=marks(0), **{key: "other"})
    assert figures(december(lake, **{key: name})) == alone


def test_a_zones_rules_are_not_the_hosts(lake, tmp_path):
    add_verdicts(lake, [0.5], at="2026-12-01T20:00:00Z")
    (tmp_path / "Asia").mkdir()
    (tmp_path / "Asia" / "Seoul").write_bytes(files("tzdata.zoneinfo").joinpath("UTC").read_bytes())
    reset_tzpath([tmp_path])
    try:
        assert december(lake, tz="Asia/Seoul").daily()["day"].to_list() == [date(2026, 12, 2)]
    finally:
        reset_tzpath()
