"""A new campaign in four steps. Each draws its fields, and says what is still missing."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

import streamlit as st
from markupsafe import Markup

from verdictlake.display import html
from verdictlake.pages.campaigns.draft import Draft
from verdictlake.pages.campaigns.picker import choose_tests
from verdictlake.pages.kit import errors, ui
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted
from warehouse.errors import VerdictlakeError

if TYPE_CHECKING:
    from pipelines.campaigns.catalog import Catalog
    from pipelines.campaigns.plan import Plan

_DRAFT = "campaign draft"
_STEPS = ("Configuration", "Graders", "Tests", "Run")
_TYPES = {"support": "Grades the answers only.", "agent": "Adds the graders that read steps and tool calls."}
_MATCHES = {"all": "Every string must appear", "best": "The best-matching string decides"}


def show(visit: Visit) -> None:
    if not visit.viewer.is_admin:
        ui.empty("Only an admin can run a campaign", "Ask one to run it, or to make you an admin.")
        return
    draft: Draft = st.session_state.setdefault(_DRAFT, Draft())
    catalog = visit.lake.campaign_catalog()
    ui.show(html.render("campaign_steps", steps=_STEPS, current=draft.step))
    if draft.step == len(_STEPS) - 1:
        _confirm(visit, draft, catalog)
        return
    missing = (_configure, _choose_graders, choose_tests)[draft.step](draft, catalog)
    with st.container(horizontal=True):
        _offer_back(draft)
        wants_next = st.button("Next", type="primary")
    if wants_next and missing:
        ui.notice(missing, "warning")
    elif wants_next:
        draft.step += 1
        st.rerun()


def _offer_back(draft: Draft) -> None:
    if draft.step and st.button("Back"):
        draft.step -= 1
        st.rerun()


def _kept(draft: Draft, field: str) -> dict[str, Any]:
    """Keep what was typed even if a click on a link ends it, and the step is not drawn again."""
    key = f"campaign {field}"
    return {"key": key, "on_change": lambda: setattr(draft, field, st.session_state[key])}


def _configure(draft: Draft, catalog: "Catalog") -> str | None:
    from pipelines.campaigns.catalog import campaign_of
    from pipelines.campaigns.config import MAX_ITERATIONS

    left, right = st.columns(2, gap="medium", border=True)
    with left:
        ui.heading("Campaign")
        draft.name = st.text_input("Name", draft.name, placeholder="support-rollout", **_kept(draft, "name"))
        kind = st.radio(
            "Type",
            list(_TYPES),
            list(_TYPES).index(draft.type),
            captions=list(_TYPES.values()),
            key="campaign type",
        )
        draft.type = "agent" if kind == "agent" else "support"
        draft.iterations = st.number_input(
            "Iterations of each test", 1, MAX_ITERATIONS, draft.iterations, key="campaign iterations"
        )
        models = list(dict.fromkeys(filter(None, [draft.grader_model, *catalog.grader_models])))
        draft.grader_model = st.selectbox(
            "Grader model",
            models,
            0 if draft.grader_model else None,
            placeholder="None, or type a provider/model",
            accept_new_options=True,
            key="campaign grader model",
        )
    with right:
        ui.heading("Targets", "Several are reported side by side")
        draft.targets = st.multiselect(
            "Configured targets", list(catalog.targets), draft.targets, key="campaign targets"
        )
        ui.text("To add an endpoint or a function: verdictlake campaign register FILE", muted=True)
        draft.model = st.text_input(
            "Model", draft.model, placeholder="provider/model", **_kept(draft, "model")
        )
        draft.system_prompt = st.text_area(
            "The model's system prompt", draft.system_prompt, **_kept(draft, "system_prompt")
        )
    if not draft.name.strip():
        return "Give the campaign a name."
    if not (draft.targets or draft.model.strip()):
        return "Choose a target, or type a model."
    try:
        campaign_of(draft.setup(catalog))
    except VerdictlakeError as error:
        return str(error)
    return None


def _choose_graders(draft: Draft, catalog: "Catalog") -> str | None:
    from pipelines.grading.graders import all_graders

    reasons = draft.why_not(catalog.usable_sets)
    for group, graders in groupby(all_graders().values(), lambda grader: grader.group):
        with st.container(border=True, gap="xsmall"):
            ui.heading(group, "These never change the test score" if group == "Report only" else None)
            for place, grader in enumerate(graders):
                if place % 3 == 0:
                    columns = st.columns(3)
                name, reason = grader.name, reasons[grader.name]
                with columns[place % 3], st.container(gap=None):
                    is_ticked = st.checkbox(
                        ui.escape_markdown(name),
                        not reason and draft.graders.get(name, True),
                        key=f"campaign grader {name}",
                        disabled=bool(reason),
                    )
                    note = html.join(html.badge("unavailable", "warn"), reason) if reason else grader.measures
                    ui.show(Markup('<div class="vl-muted vl-small vl-under-tick">{}</div>').format(note))
                if not reason:
                    draft.graders[name] = is_ticked
    if draft.graders["string_content"]:
        draft.string_match = st.radio(
            "Required strings",
            list(_MATCHES),
            list(_MATCHES).index(draft.string_match),
            _MATCHES.__getitem__,
            key="campaign string match",
            horizontal=True,
        )
    return None if draft.ticked_graders(catalog) else "Tick at least one grader."


def _confirm(visit: Visit, draft: Draft, catalog: "Catalog") -> None:
    plan = None
    with errors.shown_as_sentences():
        plan = _show_cost(visit, draft, catalog)
    most = st.number_input(
        "Stop before model calls cost more than (USD)",
        0.01,
        None,
        None,
        placeholder="The daily budget",
        width=320,
    )
    with st.container(horizontal=True):
        _offer_back(draft)
        is_started = st.button("Run the campaign", type="primary", disabled=plan is None)
    if is_started:
        visit.require_admin()
        with st.spinner("Checking the targets"):
            campaign_id = visit.lake.start_campaign(plan, max_cost=most)
        del st.session_state[_DRAFT]
        visit.go("campaign", id=campaign_id)


def _show_cost(visit: Visit, draft: Draft, catalog: "Catalog") -> "Plan":
    from pipelines.campaigns.estimate import ASSUMPTION
    from pipelines.campaigns.plan import why_idle

    plan = draft.plan(catalog)
    estimate = visit.lake.estimate_campaign(plan)
    ui.tiles(
        ui.Tile("Targets", len(plan.targets), ", ".join(target.name for target in plan.targets)),
        ui.Tile("Tests", estimate.tests, counted(plan.iterations, "iteration")),
        ui.Tile("Answers", estimate.answers, counted(len(plan.judges), "grader")),
        ui.Tile("Estimated cost", html.money(estimate.cost_usd)),
    )
    if estimate.items:
        ui.table(
            ["Name", "Role", "Model calls", "Cost"],
            ([item.name, item.role, item.calls, html.money(item.cost_usd)] for item in estimate.items),
        )
    ui.text(f"Nothing has been sent yet. The cost is an estimate. {ASSUMPTION}", muted=True)
    reasons = draft.why_not(plan.sets)
    notes = [
        f"{name} is left out. {reasons[name]}" for name in draft.ticked_graders(catalog) if reasons[name]
    ]
    notes += [
        f"{judge.name} will score nothing. {reason}"
        for judge in plan.judges
        if judge.grader and (reason := why_idle(judge.grader, plan.iterations, plan.tests))
    ]
    if notes:
        ui.notice("\n".join(notes))
    return plan
