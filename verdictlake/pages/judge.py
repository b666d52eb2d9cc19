"""One judge: what it found, how it is set up, and whether people agree with it."""

import json
from typing import TYPE_CHECKING

import streamlit as st
import yaml

from verdictlake.display import html
from verdictlake.pages.agreement import agreement_section, every_judge_section
from verdictlake.pages.kit import grading, jobs, trends, ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import Visit
from warehouse.errors import NotFoundError, did_you_mean

if TYPE_CHECKING:
    from pipelines.grading.config import Judge

_TABS = {
    "scores": "Scores",
    "gradings": "Gradings",
    "agreement": "Agreement with people",
    "config": "Config and versions",
}
_STATUSES = ("any", "failed", "completed", "running", "queued")
_PAGE_SIZE = 25


def show(visit: Visit) -> None:
    defined = {judge.name: judge for judge in visit.config.judges}
    known = sorted({*defined, *visit.names.judges})
    if not (name := visit.filters.judge):
        every_judge_section(visit)
        ui.empty("Which judge?", "Choose one.", *((each, visit.link("judge", judge=each)) for each in known))
        return
    if name not in known:
        raise NotFoundError(f'There is no judge "{name}".{did_you_mean(name, known)}')
    if (judge := defined.get(name)) and judge.grader:
        ui.text(judge.grader.measures, muted=True)
    _show_tiles(visit)
    match ui.url_tabs("tab", _TABS):
        case "scores":
            _show_scores(visit)
        case "gradings":
            if name in defined and visit.viewer.is_admin:
                _offer_grading(visit, name)
            _show_gradings(visit, is_defined=name in defined)
        case "agreement":
            agreement_section(visit)
        case _:
            _show_config(visit, name, judge)


def _show_tiles(visit: Visit) -> None:
    rows = visit.cached("activity", visit.view.activity).to_dicts()
    counts = (
        rows[0]
        if rows
        else dict.fromkeys(("graded", "completed", "failed", "picked", "lowest_rate", "highest_rate"), 0)
    )
    rates = " to ".join(
        dict.fromkeys(f"{counts[end]:g}%" for end in ("lowest_rate", "highest_rate") if counts[end])
    )
    ui.tiles(
        trends.weakest_tile(visit),
        ui.Tile(
            "Graded",
            counts["graded"],
            f"{counts['picked']:,} picked by someone",
            visit.link("runs", sort="newest"),
        ),
        ui.Tile("Completed", counts["completed"], href=ui.same_page(tab="gradings", status="completed")),
        ui.Tile("Failed", counts["failed"], href=visit.link("runs", show="failed")),
        ui.Tile("Sample rate", rates or None, href=visit.link("evaluators")),
    )


def _show_scores(visit: Visit) -> None:
    if not trends.has_scores(visit):
        return
    with st.container(border=True, gap="xsmall"):
        trends.show_daily(visit)
    with st.container(border=True):
        ui.heading("Rubrics and criteria")
        criteria = visit.view.criteria()
        rows: list[list[object]] = []
        for rubric in visit.view.rubrics().to_dicts():
            href = visit.link("runs", rubric=rubric["rubric"])
            rows.append(
                [
                    html.link(html.score(rubric["mean"], rubric["rubric"]), href),
                    "",
                    "",
                    "",
                    trends.interval(rubric),
                    rubric["n"],
                    rubric["not_applicable"],
                ]
            )
            weakest_first = criteria.filter(rubric=rubric["rubric"]).sort("mean", nulls_last=True)
            rows += [
                [
                    "", row["criterion"], html.score(row["mean"]),
                    "" if row["mean"] is None else f"{row['mean_points']:.1f} / {row['max_points']:g}",
                    trends.interval(row), row["n"], row["not_applicable"],
                ]
                for row in weakest_first.head(_PAGE_SIZE).to_dicts()
            ]  # fmt: skip
        ui.table(
            ["Rubric", "Criterion, weakest first", "Mean", "Points", "95% interval", "Scores", "N/A"], rows
        )


def _offer_grading(visit: Visit, judge: str) -> None:
    key = f"grade-with:{judge}"
    recent = visit.cached(
        "recent runs", lambda: visit.lake.runs(visit.view, sort="newest", show="all", limit=20)
    )
    # The browser sends back the label, so no two runs may share one.
    labels = {
        row["run_id"]: f"{row['agent']}: {(row['input'] or '')[:100]} ({row['run_id']})"
        for row in recent.to_dicts()
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        run_id = st.selectbox(
            "Grade a run",
            list(labels),
            None,
            lambda run_id: labels.get(run_id, run_id),
            key=f"run-for:{judge}",  # Without one, a run that arrives would clear the choice.
            placeholder="Choose a recent run, or paste an id",
            accept_new_options=True,
        )
        if st.button("Grade it", disabled=not run_id or jobs.is_running(key)) and run_id:
            grading.start(visit, key, run=run_id.strip(), judge=judge)
    grading.watch(key, *([("Open the run", visit.run_link(run_id.strip()))] if run_id else []))


def _show_gradings(visit: Visit, *, is_defined: bool) -> None:
    status = ui.url_choice(
        "Status", "status", _STATUSES, lambda name: f"Status: {name}", label_visibility="collapsed", width=190
    )
    number = ui.page_number()
    rows = visit.lake.gradings(
        visit.view, None if status == "any" else status, _PAGE_SIZE + 1, (number - 1) * _PAGE_SIZE
    )
    if rows.is_empty() and not is_defined:
        advice = "Scores that were imported, or came with the logs, have no grading of their own."
        ui.empty("No such grading in this window", advice, ("See its runs", visit.link("runs")))
        return
    if rows.is_empty():
        ui.empty(
            "No such grading in this window",
            "Widen the window, or grade what is due.",
            ("Evaluators", visit.link("evaluators")),
        )
        return
    ui.table(
        ["Run", "Agent", "Started", "Status", "Why it was graded", "Version", "Cost", "Error"],
        (
            [
                html.link(html.clipped(row["run_id"]), visit.run_link(row["run_id"])),
                row["agent"],
                html.moment(row["started_at"], visit.filters.tz),
                html.status(row["status"]),
                html.badge("picked")
                if row["is_picked"]
                else f"{row['rule']}, {row['sample_percent'] or 100:g}%",
                html.muted(row["judge_version"]),
                html.money(row["cost_usd"]) if row["calls"] else None,
                row["error"] or "",
            ]
            for row in rows.head(_PAGE_SIZE).to_dicts()
        ),
    )
    ui.pager(number, len(rows) > _PAGE_SIZE)


def _show_config(visit: Visit, name: str, judge: "Judge | None") -> None:
    if judge is None:
        ui.text("This judge is retired, or its scores were imported. Its verdicts stay.", muted=True)
    elif visit.viewer.is_admin:
        ui.links(("Edit this judge", visit.link("edit-judge", name=name)))
    for place, row in enumerate(visit.lake.revisions("judge", name).to_dicts()):
        what = "retired" if row["is_retired"] else f"version {row['version']}"
        when = html.moment(row["saved_at"], visit.filters.tz)
        body = yaml.safe_dump(json.loads(row["body"]), sort_keys=False, allow_unicode=True, width=100)
        title = html.join(
            f"Revision {row['revision']}", html.badge(what), html.muted(f"{when}, by {row['saved_by']}")
        )
        ui.show(html.fold(title, html.block(body), is_open=place == 0))


PAGE = Page(
    "Judge", "judge", show, filters=("judge", "agent", "rubric", "window"), subject="judge", untitled="Judges"
)
