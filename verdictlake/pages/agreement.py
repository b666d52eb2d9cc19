"""The part of the Judge page that says how far the judge can be trusted."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import streamlit as st
import yaml

from verdictlake.display import html
from verdictlake.pages.kit import jobs, ui
from verdictlake.pages.kit.visit import ALL_TIME, Visit
from verdictlake.wording import AGREEMENT_HEADINGS, agreement_cells, counted, mean_and_range, money

if TYPE_CHECKING:
    from pipelines.grading.config import Judge
    from verdictlake.api.calibration import Calibration
    from verdictlake.api.drafts import DraftComparison

_WHOLE_RUN = "whole run"
_KAPPA = "Kappa is 1 for full agreement, and 0 for what chance would give."


def agreement_section(visit: Visit) -> None:
    found = visit.cached("calibration", visit.view.calibration)
    if len(found.people):
        with st.container(border=True):
            ui.heading("With people", f"One star counts as 0, and five as 1. {_KAPPA}")
            ui.table(
                ["Rubric", *AGREEMENT_HEADINGS],
                ([row["rubric"] or _WHOLE_RUN, *agreement_cells(row)] for row in found.people.to_dicts()),
            )
    if found.advice:
        actions = [
            ("Review runs", visit.link("review")),
            ("Import grades", visit.link("import", kind="grades")),
        ]
        if visit.param("window") != ALL_TIME:
            actions.append(("Show all time", ui.same_page(window=ALL_TIME)))
        ui.notice(found.advice.replace("`", ""), "info", *actions)
    if len(found.estimates):
        with st.container(border=True):
            _show_estimates(found)
    if len(found.judges):
        with st.container(border=True):
            ui.heading("With other judges", "on the runs that both scored for a rubric")
            ui.table(
                ["Judge", "Rubric", *AGREEMENT_HEADINGS],
                (
                    [
                        html.link(row["other_judge"], ui.same_page(judge=row["other_judge"])),
                        row["rubric"],
                        *agreement_cells(row),
                    ]
                    for row in found.judges.to_dicts()
                ),
            )
    if len(found.disagreements):
        with st.container(border=True):
            _show_disagreements(visit, found)
    judge = next((each for each in visit.config.judges if each.name == visit.filters.judge), None)
    if judge and len(found.people) and visit.viewer.is_admin:
        with st.container(border=True):
            _offer_trial(visit, judge)


def _show_estimates(found: "Calibration") -> None:
    ui.heading(
        "The score that people would give",
        "An estimate: the judge's mean, corrected by how people differed from it on randomly drawn runs.",
    )
    ui.table(
        ["Rubric", "People would give", "The judge gives", "The drawn grades alone", "From"],
        (
            [
                row["rubric"] or _WHOLE_RUN,
                html.figure(mean_and_range(row["estimate"], row["low"], row["high"])),
                html.join(
                    html.score(row["judge_mean"]),
                    html.muted(f"{row['judge_low']:.2f} to {row['judge_high']:.2f}"),
                ),
                mean_and_range(row["people_mean"], row["people_low"], row["people_high"]),
                html.stack(
                    f"{row['n']:,} of {counted(row['runs'], 'run')}, {row['first_day']} to {row['last_day']}",
                    html.muted(", ".join(row["agents"])),
                ),
            ]
            for row in found.estimates.to_dicts()
        ),
    )


def _show_disagreements(visit: Visit, found: "Calibration") -> None:
    ui.heading("Largest disagreements", "Reading these shows what to change in the judge.")
    ui.table(
        ["Run", "Judge", "Its reasons", "People", "Their note"],
        (
            [
                html.link(html.clipped(row["run_id"]), visit.run_link(row["run_id"])),
                html.score(row["score"], row["rubric"]),
                row["reasoning"],
                html.stars(round(row["stars"])),
                row["note"],
            ]
            for row in found.disagreements.to_dicts()
        ),
    )


def _offer_trial(visit: Visit, judge: "Judge") -> None:
    from pipelines.settings_file import parse_settings

    key = f"draft:{judge.name}"
    ui.heading(
        "Try an edit", "It grades the runs that people graded. Its calls are paid for, but no trend changes."
    )
    fields = judge.model_dump(mode="json", exclude_defaults=True)
    text = st.text_area(
        "The draft, as YAML", yaml.safe_dump(fields, sort_keys=False, allow_unicode=True), height=240
    )
    if st.button("Compare with the current version", disabled=jobs.is_running(key)):
        visit.require_admin()
        draft, scope = parse_settings(text, "The draft", type(judge)), asdict(visit.filters)
        jobs.start(
            key,
            "Trying the draft",
            lambda progress: visit.lake.compare_draft(draft, restricted=True, progress=progress, **scope),
        )
    if tried := jobs.watch(key):
        _show_trial(tried)


def _show_trial(tried: "DraftComparison") -> None:
    ui.notice(repr(tried))
    ui.table(
        ["Rubric", "Version", *AGREEMENT_HEADINGS],
        (
            [row["rubric"] or _WHOLE_RUN, row["version"], *agreement_cells(row)]
            for row in tried.agreement.to_dicts()
        ),
    )
    ui.table(
        ["Version", "Runs", "Not scored", "Cost per run"],
        ([version, runs, unscored, money(usd)] for version, runs, unscored, usd in tried.costs.rows()),
    )
    if tried.errors:
        ui.notice(f"Some gradings failed. {tried.errors[0]}", "warning")
