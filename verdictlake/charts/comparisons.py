"""Charts of a move, and of candidates beside production."""

from typing import TYPE_CHECKING

import altair as alt
import polars as pl

from verdictlake.charts.daily import daily_scores
from verdictlake.charts.palette import COLOURS, NEUTRAL
from verdictlake.wording import measure

if TYPE_CHECKING:
    from verdictlake.api.explanation import Explanation
    from verdictlake.api.slice import Slice

_BETTER, _WORSE = COLOURS[2], COLOURS[4]


def move_chart(view: "Slice", found: "Explanation") -> alt.LayerChart:
    """Draw the days that `view.explain()` looked at, and shade those on which the move likely began."""
    chart = daily_scores(view.with_preceding(), height=260)
    if found.is_significant:
        colour = _BETTER if found.delta > 0 else _WORSE
        likely = pl.DataFrame({"day": [found.earliest], "latest": [found.latest]})
        began = pl.DataFrame({"day": [found.began]})
        chart.layer += [
            alt.Chart(likely, mark=alt.MarkDef("rect", color=colour, opacity=0.1)).encode(x2="latest:T"),
            alt.Chart(began, mark=alt.MarkDef("rule", color=colour, strokeWidth=2)),
        ]
    return chart


def difference_chart(candidates: pl.DataFrame) -> alt.LayerChart:
    """Draw one arm's rows of `view.candidates()`: each difference from production, in its 95% interval."""
    rows = candidates.drop_nulls("difference")
    labels = [f"{measure(row['judge'], row['rubric'])}, {row['method']}" for row in rows.to_dicts()]
    rows = rows.with_columns(label=pl.Series(labels, dtype=pl.String))
    reach = max([0.1, *rows["difference_low"].abs(), *rows["difference_high"].abs()])
    axis = alt.Axis(title="← worse · better →", format="+.2f", tickCount=8)
    scale = alt.Scale(domain=[-reach, reach])
    tones = alt.Scale(domain=["better", "worse", "cannot tell yet"], range=[_BETTER, _WORSE, NEUTRAL])
    each = alt.Chart().encode(
        y=alt.Y("label:N", title=None, sort=None, axis=alt.Axis(labelLimit=320, labelFlush=False)),
        color=alt.Color("conclusion:N", scale=tones, legend=None),
        tooltip=["conclusion:N", alt.Tooltip("difference:Q", format="+.2f")],
    )
    layers = [
        alt.Chart(mark=alt.MarkDef("rule", color=NEUTRAL)).encode(x=alt.datum(0)),
        each.mark_rule(strokeWidth=3).encode(
            x=alt.X("difference_low:Q", scale=scale, axis=axis), x2="difference_high:Q"
        ),
        each.mark_circle(size=110, opacity=1).encode(x=alt.X("difference:Q", scale=scale, axis=axis)),
    ]
    return alt.LayerChart(data=rows, layer=layers, width="container", height=70 + 30 * len(rows))
