"""The runs behind any figure."""

from dataclasses import dataclass
from typing import Any

import polars as pl
import streamlit as st

from verdictlake.api.run_list import RunList
from verdictlake.display import html
from verdictlake.pages.kit import trends, ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted

PAGE_SIZE = 25
MOST_EXPORTED = 20_000
_PREVIEW_CHARACTERS = 300
_EVERY_ARM = "*"
_SORTS = {
    "worst": "Worst first", "best": "Best first", "newest": "Newest first", "oldest": "Oldest first",
    "slowest": "Slowest first", "costliest": "Costliest first",
}  # fmt: skip
_SHOWS = {"graded": "Graded", "failed": "Grading failed", "ungraded": "Not graded", "all": "All runs"}


@dataclass(frozen=True)
class Trail:
    """The page of the list that the viewer saw last, for stepping through its runs."""

    href: str
    run_ids: list[str]


def show(visit: Visit) -> None:
    with st.container(horizontal=True):
        choices = _choose(visit)
        listed = visit.cached(
            "runs", lambda: RunList(visit.lake.store.snapshot(), visit.view, **choices), repr(choices)
        )
        total = listed.count()
        label = "Export" if total <= MOST_EXPORTED else f"Export the first {MOST_EXPORTED:,}"
        ui.download_csv(label, lambda: _exported(listed), "runs.csv")
    narrowing = [
        html.link(html.badge(f"{value} ✕"), ui.same_page(**{name: None, "page": None}))
        for name in ("day", "where")
        if (value := visit.param(name))
    ]
    number = min(ui.page_number(), -(-total // PAGE_SIZE) or 1)
    offset = (number - 1) * PAGE_SIZE
    span = f"{offset + 1:,} to {min(offset + PAGE_SIZE, total):,} of " if total > PAGE_SIZE else ""
    summary = html.join(html.muted(span + counted(total, "run")), *narrowing)
    ui.pager(number, offset + PAGE_SIZE < total, summary)
    if not total:
        _explain_absence(visit, choices)
        return
    rows = listed.rows(PAGE_SIZE, offset, _PREVIEW_CHARACTERS)
    st.session_state["trail"] = Trail(f"./runs{ui.same_page()}", rows["run_id"].to_list())
    ui.show(
        html.render("runs", runs=rows.to_dicts(), visit=visit, shows_failures=choices["show"] == "failed")
    )
    if total > PAGE_SIZE:
        ui.pager(number, offset + PAGE_SIZE < total)


def _choose(visit: Visit) -> dict[str, Any]:
    search = visit.param("q")
    st.text_input(
        "Search",
        placeholder="Search ids, inputs, outputs, steps and reasons",
        icon=":material/search:",
        label_visibility="collapsed",
        **ui.in_url("q", search or ""),
    )
    layout: dict[str, Any] = {"label_visibility": "collapsed", "width": 160}
    shown = ui.url_choice("Show", "show", list(_SHOWS), _SHOWS.__getitem__, **layout)
    arm = visit.param("arm") or "production"
    if (arms := visit.remembered("arms", visit.lake.arms)) or visit.param("arm"):
        options = list(dict.fromkeys(["production", *arms, _EVERY_ARM, arm]))
        ui.url_choice(
            "Arm", "arm", options, lambda name: "Every arm" if name == _EVERY_ARM else name, **layout
        )
    return {
        "search": search,
        "show": shown,
        "arm": None if arm == _EVERY_ARM else arm,
        "sort": ui.url_choice("Sort", "sort", list(_SORTS), _SORTS.__getitem__, **layout),
        "where": visit.param("where"),
        "day": visit.param("day"),
    }


def _explain_absence(visit: Visit, choices: dict[str, Any]) -> None:
    if not visit.names.agents:
        trends.show_next_step(visit)
    elif choices["day"] or not trends.show_offer(visit):
        actions = [("Clear the search and filters", visit.link("runs", agent=None, rubric=None, judge=None))]
        if choices["show"] != "all":
            actions.insert(0, ("Look in all runs, graded or not", ui.same_page(show="all")))
        ui.empty("No run matches", "Widen the window, or loosen the search and filters.", *actions)


def _exported(listed: RunList) -> pl.DataFrame:
    """Give each judge's rubric a column, as a spreadsheet wants it."""
    rows = listed.rows(MOST_EXPORTED)
    verdicts = rows.select("run_id", "verdicts").explode("verdicts").unnest("verdicts").drop_nulls("rubric")
    shown = pl.coalesce(pl.col("score", "value", "outcome").cast(pl.String))
    named = verdicts.select("run_id", name=pl.format("{}: {}", "judge", "rubric"), shown=shown)
    columns = named.pivot(
        "name", index="run_id", values="shown", aggregate_function="first", sort_columns=True
    )
    return rows.drop("verdicts").join(columns, on="run_id", how="left", maintain_order="left")


PAGE = Page("Runs", "runs", show, ":material/table_rows:", 20, filters=("agent", "rubric", "judge", "window"))
