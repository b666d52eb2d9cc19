"""The daily score of each rubric."""

from itertools import cycle
from typing import TYPE_CHECKING, Any

import altair as alt
import polars as pl

from verdictlake.charts.palette import NEUTRAL, SHAPES, rubric_colours
from warehouse.figures.window import Window

if TYPE_CHECKING:
    from verdictlake.api.slice import Slice

POINT = "point"
"""The selection that a click makes, with the fields `rubric` and `date`."""

_VOLUME_HEIGHT, _GAP = 32, 12
_TICKS = 8
_CLEAR_BANDS = 3
_MOST_POINTS = 240
_POINTED_DAY = "pointed_day"
_SCORED = {"filter": "isValid(datum.mean)"}
_DAY_TOTALS = {"aggregate": [{"op": "sum", "field": "n", "as": "scores"}], "groupby": ["day", "date"]}
_DAY = alt.Tooltip("day:T", title="Day", format="%a %Y-%m-%d")
_FACTS = [
    alt.Tooltip("rubric:N", title="Rubric"),
    _DAY,
    alt.Tooltip("mean:Q", title="Mean", format=".2f"),
    alt.Tooltip("low:Q", title="95% from", format=".2f"),
    alt.Tooltip("high:Q", title="95% to", format=".2f"),
    alt.Tooltip("n:Q", title="Scores", format=","),
    alt.Tooltip("failed:Q", title="Failed", format=","),
    alt.Tooltip("not_applicable:Q", title="Not applicable", format=","),
]


def daily_scores(view: "Slice", height: int = 340) -> alt.LayerChart:
    """Draw each rubric's daily mean in its 95% band, over the number of verdicts.

    A line breaks at a day with no score. A dashed rule marks a day on which a judge or rule changed.
    Many points would hide the lines and slow the browser, so a crowded chart draws only those that end a
    line, and those of the day under the pointer.
    """
    days = view.daily().sort("rubric", "day")
    # Consecutive days of a rubric share a `stretch`, and each stretch is a line of its own.
    stretch = pl.col("day").cast(pl.Int32) - pl.int_range(pl.len()).over("rubric")
    is_last = pl.col("day") == pl.col("day").max().over("rubric", "stretch")
    days = days.with_columns(stretch=stretch).with_columns(is_last=is_last)
    rows = pl.concat([days, view.changes_by_day()], how="diagonal")
    is_crowded = len(days) > _MOST_POINTS
    columns = [_day_columns(view.window)] if is_crowded else []
    return alt.LayerChart(
        data=rows.with_columns(date=pl.col("day").cast(pl.String)),
        layer=[*columns, _volume(view.window), _changes(), _scores(view, days, is_crowded)],
        encoding={"x": _days(view.window)},
        resolve={"scale": {"y": "independent"}},
        width="container",
        height=height,
    )


def one_day_scores(view: "Slice") -> alt.LayerChart:
    """Draw each rubric's mean in its 95% interval, for a slice whose scores all fall on one day."""
    rows = view.daily().sort("mean", "rubric").with_columns(date=pl.col("day").cast(pl.String))
    rubrics, colours = rows["rubric"].to_list(), rubric_colours(view)
    palette = alt.Scale(domain=rubrics, range=[colours[name] for name in rubrics])
    each = alt.Chart().encode(
        y=alt.Y("rubric:N", title=None, sort=None, axis=alt.Axis(labelLimit=220, labelFlush=False)),
        color=alt.Color("rubric:N", scale=palette, legend=None),
    )
    scale, axis = alt.Scale(domain=[0, 1]), alt.Axis(title=None, format=".2f", grid=True, tickCount=5)
    mean, low = (alt.X(f"{name}:Q", scale=scale, axis=axis) for name in ("mean", "low"))
    layers = [
        each.mark_rule(strokeWidth=8, opacity=0.25).encode(x=low, x2="high:Q"),
        each.mark_circle(size=130, opacity=1, cursor="pointer")
        .encode(x=mean, tooltip=_FACTS)
        .add_params(_clicked()),
    ]
    return alt.LayerChart(data=rows, layer=layers, width="container", height=50 + 26 * len(rows))


def _clicked() -> alt.Parameter:
    return alt.selection_point(POINT, fields=["rubric", "date"], toggle=False)


def _days(window: Window) -> alt.X:
    # Dates with no zone are drawn as they are, whatever the browser's zone.
    ends = [
        alt.DateTime(year=day.year, month=day.month, date=day.day)
        for day in (window.first_day, window.last_day)
    ]
    axis = alt.Axis(
        format="%b %-d" if window.days <= 366 else "%Y-%m-%d",
        tickCount="day" if window.days <= 2 * _TICKS else _TICKS,
        grid=False,
    )
    return alt.X(
        field="day", type="temporal", title=None, scale=alt.Scale(domain=ends, padding=18), axis=axis
    )


def _scores(view: "Slice", days: pl.DataFrame, is_crowded: bool) -> alt.LayerChart:
    rubrics = days["rubric"].unique(maintain_order=True).to_list()
    colours = rubric_colours(view)
    shapes = dict(zip(colours, cycle(SHAPES)))
    legend = (
        alt.Legend(orient="top", title=None, columns=8, labelLimit=220, symbolOpacity=1, symbolSize=90)
        if len(rubrics) > 1
        else None
    )
    colour = alt.Color(
        "rubric:N", legend=legend, scale=alt.Scale(domain=rubrics, range=[colours[name] for name in rubrics])
    )
    shape = alt.Shape(
        "rubric:N", legend=legend, scale=alt.Scale(domain=rubrics, range=[shapes[name] for name in rubrics])
    )
    # Scores crowd near 1, so the axis leaves out its lower half while no mean comes near it.
    floor = 0.5 if (days["mean"] >= 0.6).all() else 0
    scale = alt.Scale(domain=[floor, 1], clamp=True, range=[{"expr": f"height - {_VOLUME_HEIGHT + _GAP}"}, 6])
    axis = alt.Axis(title=None, format=".2f", grid=True, labelFlush=False, tickCount=5)
    mean, low = (alt.Y(f"{name}:Q", scale=scale, axis=axis) for name in ("mean", "low"))
    # Many bands would hide each other, so the one under the pointer comes forward.
    pointed = alt.selection_point(
        "pointed", fields=["rubric"], on="pointerover", clear="pointerout", empty=False
    )
    faint = alt.value(0.15 if len(rubrics) <= _CLEAR_BANDS else 0.08)
    band: dict[str, Any] = {
        "y": low,
        "y2": "high:Q",
        "color": colour,
        "opacity": alt.when(pointed).then(alt.value(0.25)).otherwise(faint),
    }
    lone_days = [
        {"joinaggregate": [{"op": "count", "as": "days"}], "groupby": ["rubric", "stretch"]},
        {"filter": "datum.days == 1"},
    ]
    size = 46 if is_crowded or view.window.days <= 45 else 22
    few = {"filter": {"or": ["datum.is_last", {"param": _POINTED_DAY, "empty": False}]}}
    # The unseen stroke makes a point easier to hit.
    dot = alt.MarkDef(
        "point", filled=True, opacity=1, size=size, cursor="pointer", stroke="transparent", strokeWidth=10
    )
    layers = [
        alt.Chart(mark="area").encode(**band, detail="stretch:N"),
        alt.Chart(mark=alt.MarkDef("rule", strokeWidth=8), transform=lone_days).encode(**band),
        alt.Chart(mark=alt.MarkDef("line", strokeWidth=1.8)).encode(y=mean, color=colour, detail="stretch:N"),
        alt.Chart(mark=dot, transform=[few] if is_crowded else [])
        .encode(y=mean, color=colour, shape=shape, tooltip=_FACTS)
        .add_params(_clicked(), pointed),
    ]
    return alt.LayerChart(layer=layers, transform=[_SCORED])


def _day_columns(window: Window) -> alt.Chart:
    """Cover the chart with unseen columns, which tell what day the pointer is on."""
    width = {"expr": f"width / {window.days} + 1"}
    mark = alt.MarkDef("rule", color="transparent", strokeWidth=width, aria=False, tooltip=None)
    pointed = alt.selection_point(_POINTED_DAY, fields=["date"], on="pointerover", clear=False)
    columns: alt.Chart = alt.Chart(mark=mark, transform=[_SCORED, _DAY_TOTALS]).add_params(pointed)
    return columns


def _volume(window: Window) -> alt.Chart:
    scale = alt.Scale(range=[{"expr": "height"}, {"expr": f"height - {_VOLUME_HEIGHT}"}], nice=False)
    width = {"expr": f"clamp(0.6 * width / {window.days}, 1, 18)"}
    bars: alt.Chart = alt.Chart(
        mark=alt.MarkDef("bar", color=NEUTRAL, opacity=0.4, width=width), transform=[_SCORED, _DAY_TOTALS]
    ).encode(
        y=alt.Y("scores:Q", scale=scale, axis=None),
        tooltip=[_DAY, alt.Tooltip("scores:Q", title="Scores", format=",")],
    )
    return bars


def _changes() -> alt.LayerChart:
    marks = [
        alt.MarkDef("rule", color=NEUTRAL, strokeDash=[4, 3]),
        alt.MarkDef("point", color=NEUTRAL, shape="triangle-down", filled=True, size=130, y=-3),
    ]
    tooltip = [_DAY, alt.Tooltip("description:N", title="Changed")]
    return alt.LayerChart(
        layer=[alt.Chart(mark=mark).encode(tooltip=tooltip) for mark in marks],
        transform=[{"filter": "isValid(datum.description)"}],
    )
