"""Altair charts, the same in the pages and in a notebook."""

from typing import TypeAlias

import altair as alt

from verdictlake.charts.daily import daily_scores as daily_scores
from verdictlake.charts.palette import rubric_colours as rubric_colours
from verdictlake.charts.result import result_chart as result_chart

Chart: TypeAlias = alt.Chart | alt.LayerChart | alt.FacetChart | alt.VConcatChart | alt.HConcatChart
