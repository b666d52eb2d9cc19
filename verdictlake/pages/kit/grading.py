"""Grading jobs that a page starts."""

from typing import Any

import streamlit as st

from verdictlake.display import html
from verdictlake.pages.kit import jobs, ui
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted

DUE = "grade"
"""The key of the job that the Evaluators page shows."""


def start(visit: Visit, key: str, **options: Any) -> None:
    """Start `Lake.grade` with these options."""
    visit.require_admin()
    if "run" not in options:  # Picking a run is logged wherever it is done.
        visit.audit("grading started", options.get("judge") or "every judge", **options)
    jobs.start(key, "Grading", lambda progress: visit.lake.grade(progress=progress, **options))


def watch(key: str, *actions: ui.Action) -> None:
    """Show the job's progress, then how it ended."""
    if (graded := jobs.watch(key)) is None:
        return
    ending = f"{counted(graded.completed, 'grading')} completed, {graded.failed:,} failed"
    if graded.held_back:
        ending += f", {graded.held_back:,} held back"
    if graded.calls:
        ending += f". Cost: {html.money(graded.cost_usd)}"
    if not (graded.completed or graded.failed or graded.held_back):
        ending = "Nothing was due"
    lines = "\n".join([f"{ending}.", *graded.problems, *graded.notes])
    ui.notice(lines, "success" if graded.is_clean else "warning", *actions)


def offer_first_judges(visit: Visit) -> None:
    if not visit.viewer.is_admin:
        ui.empty(
            "Nothing is graded yet",
            "An admin can add a judge.",
            ("See the runs", visit.link("runs", show="all")),
        )
        return
    ui.empty(
        "Nothing is graded yet",
        "Begin with the built-in graders that fit your runs: they need no model and no key. "
        "Or write a judge of your own from a starter.",
        ("Write a judge", visit.link("edit-judge")),
        ("See the runs", visit.link("runs", show="all")),
    )
    with st.container(horizontal_alignment="center"):
        if st.button("Grade with the free graders", type="primary", disabled=jobs.is_running(DUE)):
            visit.require_admin()
            jobs.start(DUE, "Grading", lambda progress: visit.lake.init(progress=progress).graded)
            visit.go("evaluators")
