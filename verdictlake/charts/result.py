"""A chart of any query's result."""

from typing import Literal

import altair as alt
import polars as pl

from verdictlake.charts.palette import COLOURS

Mark = Literal["line", "bar", "point"]


def result_chart(rows: pl.DataFrame, x: str, y: str, by: str | None = None, mark: Mark = "bar") -> alt.Chart:
    """Draw the numbers in the column `y` against `x`, with a colour for each value of `by`."""
    # Vega reads dots, brackets and colons in a column's name as syntax, so the columns get plain names.
    drawn = rows.select(x=pl.col(x), y=pl.col(y).cast(pl.Float64), by=pl.col(by) if by else pl.lit(""))
    kind = drawn["x"].dtype
    if kind == pl.Datetime:
        drawn = drawn.with_columns(pl.col("x").dt.replace_time_zone(None))
    if kind in (pl.Date, pl.Datetime):
        across = alt.X("x:T", title=x)
    elif kind.is_numeric() and mark != "bar":
        drawn, across = drawn.cast({"x": pl.Float64}), alt.X("x:Q", title=x)
    else:
        drawn = drawn.cast({"x": pl.String})
        across = alt.X("x:N", title=x, sort=None, axis=alt.Axis(labelAngle=-30))
    colour = alt.Color("by:N", scale=alt.Scale(range=COLOURS), legend=alt.Legend(title=by) if by else None)
    tooltip = [alt.Tooltip(across.shorthand, title=x), alt.Tooltip("y:Q", title=y)]
    chart: alt.Chart = alt.Chart(
        drawn.cast({"by": pl.String}), mark=alt.MarkDef(mark, point=mark == "line"), width="container"
    ).encode(across, alt.Y("y:Q", title=y, stack=None), colour, tooltip=tooltip)
    return chart.encode(xOffset="by:N") if by and mark == "bar" else chart
