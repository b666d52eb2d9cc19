"""Each agent that runs a candidate beside production, and how the two compare."""

from typing import Any

import polars as pl
import streamlit as st

from verdictlake import wording
from verdictlake.display import html
from verdictlake.pages.kit import trends, ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import Visit

_TONES: dict[str, html.Tone] = {"better": "good", "worse": "bad"}
_METHODS = {
    "head to head": "Head to head: the judge saw both answers, blind and in both orders. A preference that "
    "flipped with the order counts as a tie.",
    "paired": "Paired: both arms answered the same requests, and each answer was graded alone.",
    "unpaired": "Unpaired: the arms answered different requests on the same days, so this is fair only if "
    "traffic was split at random.",
}


def show(visit: Visit) -> None:
    arms = visit.view.arms()
    if arms.is_empty() and not trends.show_offer(visit):
        ui.empty(
            "No candidate in this window",
            "Log a candidate's runs with its name as their arm. Give each the pair_id of the production run "
            "for the same request, and far fewer runs will settle which is better.",
        )
    for arm in arms.to_dicts():
        with st.container(border=True):
            ui.heading(f"{arm['agent']}: {arm['arm']} against production", wording.arm_volume(arm))
            ui.tiles(*(ui.Tile(*figure) for figure in wording.arm_costs(arm)))
            _show_rubrics(visit, visit.view.candidates().filter(agent=arm["agent"], arm=arm["arm"]))


def _show_rubrics(visit: Visit, compared: pl.DataFrame) -> None:
    from verdictlake.charts import difference_chart

    if compared.is_empty():
        ui.notice("None of its sampled runs is graded yet.", "info", ("Evaluators", visit.link("evaluators")))
        return
    ui.table(
        [
            "Rubric",
            "Candidate is",
            "Difference (95%)",
            "Candidate",
            "Production",
            "Compared",
            "Flipped",
            "Failed",
            "N/A",
        ],
        (_cells(visit, row) for row in compared.to_dicts()),
    )
    if compared["difference"].count():
        ui.chart(difference_chart(compared))
    ui.text("\n".join(text for method, text in _METHODS.items() if method in compared["method"]), muted=True)


def _cells(visit: Visit, row: dict[str, Any]) -> list[object]:
    runs = visit.link(
        "runs", **{name: row[name] for name in ("agent", "arm", "rubric", "judge")}, sort="worst"
    )
    return [
        html.link(wording.measure(row["judge"], row["rubric"]), runs),
        html.badge(row["conclusion"], _TONES.get(row["conclusion"], "plain")),
        wording.signed_and_range(row["difference"], row["difference_low"], row["difference_high"]),
        html.stack(html.score(row["mean"]), trends.interval(row)),
        html.stack(
            html.score(row["production_mean"]),
            trends.interval({"low": row["production_low"], "high": row["production_high"]}),
        ),
        html.stack(wording.preferences(row), html.muted(row["method"])),
        wording.share(row["flip_rate"]),
        row["failed"],
        row["not_applicable"],
    ]


PAGE = Page(
    "Candidates",
    "candidates",
    show,
    icon=":material/compare_arrows:",
    order=50,
    filters=("window", "agent", "rubric", "judge"),
)
