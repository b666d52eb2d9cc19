"""Tries a judge before it is saved."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from pipelines.progress import Progress
from verdictlake.display import evals, html
from verdictlake.display.passages import preview
from verdictlake.pages.agreement import WHOLE_RUN
from verdictlake.pages.evaluators.draft import Fields
from verdictlake.pages.kit import errors, jobs, ui
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import AGREEMENT_HEADINGS, agreement_cells, money
from warehouse.errors import VerdictlakeError

if TYPE_CHECKING:
    from verdictlake.api.drafts import DraftComparison
    from verdictlake.api.grading import Trial

_RUNS = 5
_GRADED_RUNS = 200


def offer_trial(visit: Visit, draft_key: str, judge: Callable[[], Fields]) -> None:
    from verdictlake.api.drafts import DraftComparison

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
            name = visit.param("name")
            tries = _TRIES if name else dict(list(_TRIES.items())[:1])
            clicked = [run for label, run in tries.items() if st.button(label, disabled=jobs.is_running(key))]
        for run in clicked:
            visit.require_admin()
            jobs.start(key, "Trying", partial(run, visit, deepcopy(judge()), agent))
        if isinstance(result := jobs.watch(key), DraftComparison):
            _show_comparison(result)
        elif result:
            _show_trial(visit, result, name)


def _on_recent(visit: Visit, judge: Fields, agent: str | None, progress: Progress) -> "Trial":
    return visit.lake.try_judge(judge, agent=agent, count=_RUNS, restricted=True, progress=progress)


def _on_worst(visit: Visit, judge: Fields, agent: str | None, progress: Progress) -> "Trial":
    view = visit.lake.slice(
        visit.filters.window, visit.filters.end, visit.filters.tz, agent, judge=judge["name"]
    )
    if not (runs := visit.lake.runs(view, limit=_RUNS)["run_id"].to_list()):
        raise VerdictlakeError(f"This judge has graded no such run from {view.window}. Try recent runs.")
    return visit.lake.try_judge(judge, runs, restricted=True, progress=progress)


def _against_people(visit: Visit, judge: Fields, agent: str | None, progress: Progress) -> "DraftComparison":
    return visit.lake.compare_draft(
        judge, agent=agent, limit=_GRADED_RUNS, restricted=True, progress=progress
    )


_TRIES: dict[str, Callable[[Visit, Fields, str | None, Progress], object]] = {
    "Try on five recent runs": _on_recent,
    "Try on its five worst": _on_worst,
    f"Compare with people, on up to {_GRADED_RUNS} runs": _against_people,
}


def _show_comparison(tried: "DraftComparison") -> None:
    ui.notice(repr(tried))
    ui.table(
        ["Rubric", "Version", *AGREEMENT_HEADINGS],
        (
            [row["rubric"] or WHOLE_RUN, row["version"], *agreement_cells(row)]
            for row in tried.agreement.to_dicts()
        ),
    )
    ui.table(
        ["Version", "Runs", "Not scored", "Cost per run"],
        ([version, runs, unscored, money(usd)] for version, runs, unscored, usd in tried.costs.rows()),
    )
    if tried.errors:
        ui.notice(f"Some gradings failed. {tried.errors[0]}", "warning")


def _show_trial(visit: Visit, trial: "Trial", saved_name: str | None) -> None:
    from verdictlake.api.eval import Review

    ui.text(f"The trial cost: {money(trial.cost_usd)}.", muted=True)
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
