"""Tries a judge before it is saved."""

from collections.abc import Callable
from copy import deepcopy
from typing import TYPE_CHECKING

import streamlit as st

from pipelines.progress import Progress
from verdictlake.display import evals, html
from verdictlake.display.passages import preview
from verdictlake.pages.evaluators.draft import Fields
from verdictlake.pages.kit import errors, jobs, ui
from verdictlake.pages.kit.visit import Visit

if TYPE_CHECKING:
    from verdictlake.api.grading import Trial

_RUNS = 5


def offer_trial(visit: Visit, draft_key: str, judge: Callable[[], Fields]) -> None:
    key = f"trial:{draft_key}"
    with st.container(border=True), errors.shown_as_sentences():
        ui.heading("Try it first", "No verdict is stored. Calls to a model count as spend.")
        with st.container(horizontal=True):
            agents = visit.names.agents
            index = agents.index(chosen) if (chosen := visit.param("agent")) in agents else None
            agent = st.selectbox(
                "Agent to try",
                agents,
                index,
                placeholder="Any agent",
                label_visibility="collapsed",
                width=220,
            )
            is_recent = st.button("Try on five recent runs", disabled=jobs.is_running(key))
            name = visit.param("name")
            is_worst = name is not None and st.button("Try on its five worst", disabled=jobs.is_running(key))
        if is_recent or is_worst:
            fields = deepcopy(judge())
            jobs.start(key, "Trying", lambda progress: _try(visit, fields, agent, is_worst, progress))
        if trial := jobs.watch(key):
            _show_trial(visit, trial, name)


def _try(visit: Visit, judge: Fields, agent: str | None, is_worst: bool, progress: Progress) -> "Trial":
    runs = None
    if is_worst:
        view = visit.lake.slice(
            visit.filters.window, visit.filters.end, visit.filters.tz, agent, judge=judge["name"]
        )
        runs = visit.lake.runs(view, limit=_RUNS)["run_id"].to_list() or None
    return visit.lake.try_judge(judge, runs, agent=agent, count=_RUNS, restricted=True, progress=progress)


def _show_trial(visit: Visit, trial: "Trial", saved_name: str | None) -> None:
    from verdictlake.api.eval import Review

    ui.text(f"The trial cost: {html.money(trial.cost_usd)}.", muted=True)
    for grading in trial.gradings.to_dicts():
        found = visit.lake.eval(grading["run_id"])
        standing = [
            each for review in found.reviews if review.judge == saved_name for each in review.verdicts
        ]
        before = [html.score(each["score"], each["rubric"]) for each in standing if each["score"] is not None]
        title = html.link(preview(found.run.input, 110) or found.run.run_id, visit.run_link(found.run.run_id))
        verdicts = trial.verdicts.filter(run_id=grading["run_id"]).to_dicts()
        review = Review("This draft", verdicts, grading, [])
        ui.show(
            html.stack(
                html.join(title, before and html.muted("· as saved:"), *before),
                evals.reviews([review], is_folded=True),
            )
        )
