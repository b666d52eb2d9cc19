"""One read-only query over the views."""

from typing import get_args

import polars as pl
import streamlit as st
from markupsafe import Markup

from verdictlake.display import html
from verdictlake.pages.kit import errors, ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted

MOST_ROWS = 5_000
SECONDS = 30
_EXAMPLES = {
    "Runs per day": "select started_at::date as day, agent, count(*) as runs\n"
    "from runs\ngroup by all\norder by day desc, agent",
    "Criteria that fail most": "select criterion, rubric, count(*) as failures\n"
    "from criteria\nwhere status = 'fail'\ngroup by all\norder by failures desc\nlimit 20",
    "Tools that fail": "select name as tool, count(error) as errors, count(*) as calls\n"
    "from steps\nwhere kind = 'tool'\ngroup by all\norder by errors desc",
    "Records not read": "select file, line, reason\nfrom rejects\norder by rejected_at desc",
}


def show(visit: Visit) -> None:
    main, side = st.columns([7, 2], gap="medium")
    with side:
        ui.heading("Views")
        views = visit.remembered("views", visit.lake.views).to_dicts()
        ui.show(html.render("views", views=views))
    with main:
        query = visit.param("query")
        with st.form("query", border=False):
            typed = st.text_area(
                "Query",
                query or "",
                170,
                placeholder="select * from verdicts limit 100",
                label_visibility="collapsed",
            )
            with st.container(horizontal=True, vertical_alignment="center"):
                if st.form_submit_button("Run", type="primary"):
                    st.query_params["query"] = typed
                    st.session_state.pop("result", None)
                    st.rerun()
                examples = (html.link(name, ui.same_page(query=text)) for name, text in _EXAMPLES.items())
                ui.show(html.join(html.muted("Try:"), Markup(" · ").join(examples)))
        if query:
            with errors.shown_as_sentences():
                _show_result(_result(visit, query))
        else:
            ui.text(
                f"DuckDB's SQL, in UTC. A query may run for {SECONDS} s and give {MOST_ROWS:,} rows.",
                muted=True,
            )


def _result(visit: Visit, query: str) -> pl.DataFrame:
    """Keep the viewer's last result, so that changing the chart does not run the query again."""
    asked = (query, visit.lake_version)
    if st.session_state.get("result", [None])[0] != asked:
        with st.spinner("Running", show_time=True):
            st.session_state["result"] = asked, visit.lake.sql(query, MOST_ROWS + 1, SECONDS)
    rows: pl.DataFrame = st.session_state["result"][1]
    return rows


def _show_result(found: pl.DataFrame) -> None:
    rows = found.head(MOST_ROWS)
    with st.container(horizontal=True, vertical_alignment="center"):
        more = f"The first {MOST_ROWS:,} rows. For all of them, use: verdictlake sql --output FILE"
        ui.text(more if len(found) > MOST_ROWS else counted(len(rows), "row"), muted=True)
        ui.download_csv("Download", lambda: rows, "query.csv")
    st.dataframe(rows, hide_index=True, height=min(36 * len(rows) + 38, 360))
    _show_chart(rows)


def _show_chart(rows: pl.DataFrame) -> None:
    from verdictlake.charts.result import Mark, result_chart

    numbers = [name for name, kind in rows.schema.items() if kind.is_numeric()]
    plain = [
        name
        for name, kind in rows.schema.items()
        if kind.is_numeric() or kind in (pl.String, pl.Boolean, pl.Date, pl.Datetime)
    ]
    if not numbers or len(plain) < 2 or len(rows) < 2:
        return
    with st.container(horizontal=True):
        x = st.selectbox("Across", plain)
        y = st.selectbox("Up", [name for name in numbers if name != x] or numbers)
        groups = [name for name in plain if name != x and name not in numbers]
        by = st.selectbox("Colour by", groups, 0 if groups else None, placeholder="Nothing")
        mark = st.selectbox("As", get_args(Mark), 0 if rows[x].dtype.is_temporal() else 1)
    ui.chart(result_chart(rows, x, y, by, mark))


PAGE = Page("SQL", "sql", show, ":material/database:", 70)
