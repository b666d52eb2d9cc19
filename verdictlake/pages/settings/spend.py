"""What grading has cost."""

from functools import partial
from typing import Any

import streamlit as st

from verdictlake.display import html
from verdictlake.pages.kit import ui
from verdictlake.pages.kit.filter_bar import show_filters
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted


def show_spend(visit: Visit) -> None:
    from verdictlake import charts

    with st.container(horizontal=True, vertical_alignment="center"):
        show_filters(visit, ["window"])
    filters = visit.filters
    spend = partial(visit.lake.spend, filters.window, filters.end, filters.tz)
    total, days, judges, agents = (
        visit.cached("spend", partial(spend, by=by), by) for by in [(), ("day",), ("judge",), ("agent",)]
    )
    _show_tiles(visit, total.row(0, named=True))
    if (priced := days.drop_nulls("cost_usd").filter(days.drop_nulls("cost_usd")["calls"] > 0)).height:
        with st.container(border=True, gap="xsmall"):
            ui.heading("Cost per day", "in US dollars")
            ui.chart(charts.result_chart(priced, "day", "cost_usd").properties(height=200))
    for column, name, rows in zip(
        st.columns(2, border=True), ("judge", "agent"), (judges, agents), strict=True
    ):
        with column:
            ui.heading(f"By {name}")
            ui.table(
                [name.capitalize(), "Gradings", "Calls", "Cost"],
                (
                    [
                        _name(visit, name, row[name]),
                        row["gradings"],
                        row["calls"],
                        _cost(row),
                    ]
                    for row in rows.drop_nulls(name).to_dicts()
                ),
            )
    ui.download_csv("Download by agent, judge and day", spend, "spend.csv")


def _show_tiles(visit: Visit, total: dict[str, Any]) -> None:
    budget = visit.lake.config().budget.usd_per_day
    tokens = f"{total['input_tokens'] or 0:,} tokens in, {total['output_tokens'] or 0:,} out"
    billable = f"{counted(total['runs'], 'run')} and {counted(total['gradings'], 'completed grading')}"
    ui.tiles(
        ui.Tile("Provider cost", _cost(total), "every call, failed ones too"),
        ui.Tile("Calls", total["calls"], tokens),
        ui.Tile("Billable runs", total["billable_runs"], billable),
        ui.Tile(
            "Daily budget", "none" if budget is None else html.money(budget), "over all jobs, in a UTC day"
        ),
    )


def _name(visit: Visit, kind: str, name: str) -> str:
    """Link to a judge or an agent. A campaign's graders and targets spend too, but have no page."""
    known = visit.names.agents if kind == "agent" else visit.names.judges
    return html.link(name, visit.link(kind, **{kind: name})) if name in known else name


def _cost(row: dict[str, Any]) -> str:
    is_partial = row["unpriced_calls"] and row["cost_usd"] is not None
    return html.money(row["cost_usd"]) + (f" + {row['unpriced_calls']:,} unpriced" if is_partial else "")
