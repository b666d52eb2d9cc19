"""The part of the Judge page that says how far the judge can be trusted."""

from typing import TYPE_CHECKING, Any

import streamlit as st

from verdictlake.display import html
from verdictlake.pages.kit import ui
from verdictlake.pages.kit.visit import ALL_TIME, Visit
from verdictlake.wording import AGREEMENT_HEADINGS, agreement_cells, counted, mean_and_range, measure

if TYPE_CHECKING:
    from verdictlake.api.calibration import Calibration

WHOLE_RUN = "whole run"
_KAPPA = "Kappa is 1 for full agreement, and 0 for what chance would give."


def agreement_section(visit: Visit) -> None:
    found = visit.cached("calibration", visit.view.calibration)
    _show_people(visit, found)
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
    name = visit.filters.judge
    if len(found.people) and visit.viewer.is_admin and any(each.name == name for each in visit.config.judges):
        advice = "Before you save an edit, you can see whether it comes closer to these grades."
        ui.notice(advice, "info", ("Edit this judge", visit.link("edit-judge", name=name)))


def every_judge_section(visit: Visit) -> None:
    _show_people(visit, visit.cached("calibration", visit.view.calibration))


def _show_people(visit: Visit, found: "Calibration") -> None:
    if rows := found.people.sort(
        "kappa_low", descending=True, nulls_last=True, maintain_order=True
    ).to_dicts():
        with st.container(border=True):
            ui.heading("Agreement with people", f"One star counts as 0, and five as 1. {_KAPPA}")
            ui.table(
                ["Rubric", *AGREEMENT_HEADINGS, "Judge's mean", "People's mean"],
                ([_name(visit, row), *agreement_cells(row), row["mean"], row["people_mean"]] for row in rows),
            )
            if found.caveat:
                rubrics = [row["rubric"] for row in rows if row["rubric"] and visit.filters.judge]
                reviews = ((f"Review for {name}", visit.link("review", rubric=name)) for name in rubrics)
                ui.notice(found.caveat, "info", *reviews)
    if found.advice:
        actions = [
            ("Review runs", visit.link("review")),
            ("Import grades", visit.link("import", kind="grades")),
        ]
        if visit.param("window") != ALL_TIME:
            actions.append(("Show all time", ui.same_page(window=ALL_TIME)))
        ui.notice(found.advice.replace("`", ""), "info", *actions)


def _name(visit: Visit, row: dict[str, Any]) -> str:
    if visit.filters.judge:
        return str(row["rubric"] or WHOLE_RUN)
    href = visit.link("judge", judge=row["judge"], tab="agreement")
    return html.link(measure(row["judge"], row["rubric"]), href)


def _show_estimates(found: "Calibration") -> None:
    ui.heading(
        "The score that people would give",
        "An estimate: the judge's mean, corrected by how people differed from it on randomly drawn runs.",
    )
    ui.table(
        ["Rubric", "People would give", "The judge gives", "The drawn grades alone", "From"],
        (
            [
                row["rubric"] or WHOLE_RUN,
                html.figure(mean_and_range(row["estimate"], row["low"], row["high"])),
                html.join(
                    html.score(row["judge_mean"]),
                    html.muted(f"{row['judge_low']:.2f} to {row['judge_high']:.2f}"),
                ),
                mean_and_range(row["people_mean"], row["people_low"], row["people_high"]),
                html.stack(
                    f"{row['n']:,} of {counted(row['runs'], 'run')}, "
                    + " to ".join(dict.fromkeys(str(row[end]) for end in ("first_day", "last_day"))),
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
