"""Altair charts, the same in the pages and in a notebook."""

from typing import TypeAlias

import altair as alt

from verdictlake.charts.comparisons import difference_chart as difference_chart
from verdictlake.charts.comparisons import move_chart as move_chart
from verdictlake.charts.daily import daily_scores as daily_scores
from verdictlake.charts.daily import one_day_scores as one_day_scores
from verdictlake.charts.palette import rubric_colours as rubric_colours
from verdictlake.charts.result import result_chart as result_chart

Chart: TypeAlias = alt.Chart | alt.LayerChart | alt.FacetChart | alt.VConcatChart | alt.HConcatChart
