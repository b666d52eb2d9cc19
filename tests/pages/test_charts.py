from datetime import date

import polars as pl

from tests.support.rows import add_verdicts
from verdictlake import charts


def test_a_rubric_keeps_its_colour_under_filters_and_when_others_arrive(lake):
    add_verdicts(lake, [1.0], rubric="tone")
    before = charts.rubric_colours(lake.slice())
    add_verdicts(lake, [1.0], rubric="accuracy", agent="search")
    after = charts.rubric_colours(lake.slice(agent="search"))
    assert after["tone"] == before["tone"] != after["accuracy"]


def test_the_daily_chart_holds_bands_gaps_and_the_days_on_which_a_judge_changed(lake):
    for day, version in ((1, "a"), (2, "a"), (4, "b")):
        add_verdicts(lake, [0.0, 1.0, 1.0], at=f"2026-12-0{day}T12:00:00Z", judge_version=version)
    chart = charts.daily_scores(lake.slice("7d", "2026-12-05"))
    chart.to_dict()  # It validates the chart, as a notebook does.
    scored, changed = chart.data.drop_nulls("mean"), chart.data.drop_nulls("description")
    first, second, after_the_gap = scored["stretch"]
    assert first == second != after_the_gap
    assert (scored["low"] < scored["mean"]).all() and (scored["mean"] < scored["high"]).all()
    assert changed["day"].to_list() == [date(2026, 12, 4)]


def test_an_empty_window_still_draws(lake):
    add_verdicts(lake, [1.0])
    assert charts.daily_scores(lake.slice("7d", "2020-01-01")).to_dict()["layer"]


def test_a_result_chart_takes_columns_of_any_name():
    rows = pl.DataFrame({"a.b:c": ["x", "y"], "count(*)[0]": [1, 2]})
    (drawn,) = charts.result_chart(rows, "a.b:c", "count(*)[0]").to_dict()["datasets"].values()
    assert [(row["x"], row["y"]) for row in drawn] == [("x", 1), ("y", 2)]
