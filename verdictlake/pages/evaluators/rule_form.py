"""The form for a rule."""

import json
from contextlib import suppress
from typing import Any

import streamlit as st

from verdictlake.display import html
from verdictlake.pages.evaluators.draft import Draft, Fields, filled, find_saved, open_draft, show_actions
from verdictlake.pages.kit import errors, ui
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted

_RATES = (10, 25, 50, 100)
_MODES = {"single": "Each run alone", "pair": "Candidate beside production"}
_TRIGGERS = {"automatic": "Whatever is sampled", "manual": "Only runs that someone picks"}
_OPERATORS = {"equals": "equals", "not_equals": "does not equal", "contains": "contains", "exists": "exists"}


def show(visit: Visit) -> None:
    saved = find_saved(visit, "rule", visit.lake.rules())
    judges = [judge.name for judge in visit.config.judges]
    if not judges:
        ui.empty("A rule needs a judge", "Create one first.", ("New judge", visit.link("edit-judge")))
        return
    use = visit.param("use")
    new = {"name": f"{use}-sample", "judges": [use]} if use in judges else {}
    draft = open_draft("rule", saved, new | {"agents": [visit.param("agent") or "*"]})
    form, preview = st.columns([5, 2], gap="medium")
    with form:
        _show_fields(visit, draft, judges)
        _show_filters(draft)
        draft.finish(saved)
    rule = _as_rule(draft.fields)

    def save() -> None:
        stored = visit.lake.save_rule(rule, revision=draft.revision)
        draft.close()
        ui.flash(
            f'The rule "{stored.name}" is saved. It covers the runs that arrive from now on; free '
            "graders cover earlier ones too. For other judges, use Grade earlier runs."
        )
        visit.go("evaluators")

    with form:
        show_actions(visit, "rule", draft, save)
    with preview, st.container(border=True), errors.shown_as_sentences():
        _show_cost(visit, rule)


def _show_fields(visit: Visit, draft: Draft, judges: list[str]) -> None:
    fields = draft.fields
    draft.text(fields, "name", "Name", disabled=draft.revision is not None)
    with st.container(horizontal=True):
        for name, known in (("agents", ["*", *visit.names.agents]), ("judges", judges)):
            chosen = fields.get(name, [])
            fields[name] = st.multiselect(
                name.capitalize(),
                list(dict.fromkeys([*known, *chosen])),
                chosen,
                lambda each: "All agents" if each == "*" else each,
                accept_new_options=name == "agents",
                **draft.widget(fields, name),
            )
    with st.container(horizontal=True):
        rate = fields.setdefault("sample_percent", _RATES[0])
        options = [*_RATES, "Other"]
        chosen_rate = st.segmented_control(
            "Sample",
            options,
            default=rate if rate in _RATES else "Other",
            required=True,
            format_func=lambda each: f"{each}%" if each in _RATES else str(each),
            **draft.widget({}, "rate"),
        )
        if chosen_rate in _RATES:
            fields["sample_percent"] = chosen_rate
        else:
            draft.number(fields, "sample_percent", "Percent", step=1.0, width=140)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        draft.choice(fields, "mode", "Compare", list(_MODES), format_func=_MODES.get)
        draft.choice(fields, "trigger", "Grade", list(_TRIGGERS), format_func=_TRIGGERS.get)
        fields["paused"] = st.toggle("Paused", fields.get("paused", False), **draft.widget(fields, "paused"))
    draft.text(
        fields,
        "instructions",
        "Instructions",
        height="content",
        placeholder="Added to the judges' own, for these runs",
    )


def _show_filters(draft: Draft) -> None:
    from pipelines.grading.config import FILTER_FIELDS

    filters = draft.fields.setdefault("filters", [])
    for row, condition in enumerate(filters):
        labels: Fields = {"label_visibility": "collapsed" if row else "visible"}
        condition.setdefault("typed", _spelled(condition))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            hint = "For a key of the context, type context.KEY."
            draft.choice(
                condition,
                "field",
                "Only runs whose",
                FILTER_FIELDS,
                row,
                accept_new_options=True,
                help=hint,
                **labels,
            )
            draft.choice(
                condition,
                "op",
                "Test",
                list(_OPERATORS),
                row,
                format_func=_OPERATORS.get,
                width=160,
                **labels,
            )
            draft.text(condition, "typed", "Value", row, disabled=condition["op"] == "exists", **labels)
            draft.remover("filter", filters, row, row)
    draft.adder("Add a filter", filters, {"field": "version"})


def _spelled(condition: Fields) -> str:
    """Spell a filter's value so that `_value` reads it back as the same type."""
    value = condition.get("value")
    if value is None:
        return ""
    return (
        value if isinstance(value, str) and _value(condition["field"], value) == value else json.dumps(value)
    )


def _value(field: str, typed: str) -> Any:
    """Read 3 and true as a file would, and "3" as text."""
    from pipelines.grading.config import TEXT_FIELDS

    if field not in TEXT_FIELDS:
        with suppress(ValueError):
            if isinstance(value := json.loads(typed), str | int | float):
                return value
    return typed


def _as_rule(fields: Fields) -> Fields:
    filters = [
        {"field": each["field"], "op": each["op"]}
        | ({} if each["op"] == "exists" else {"value": _value(each["field"], each["typed"])})
        for each in fields["filters"]
    ]
    return filled(fields | {"filters": filters})


def _show_cost(visit: Visit, rule: Fields) -> None:
    ui.heading("What it would cost")
    if not (rule.get("agents") and rule.get("judges")):
        ui.text("Choose agents and judges to see.", muted=True)
        return
    rule = rule | {"name": rule.get("name", "new rule"), "paused": False}
    with st.spinner("Working it out"):
        cost = visit.remembered(("cost", repr(rule)), lambda: visit.lake.estimate_rule(rule))
    if not cost.matching_runs:
        ui.text("No run in the lake matches, so there is nothing to estimate from.", muted=True)
        return
    daily = (
        "Unknown: a model has no price"
        if cost.usd_per_day is None
        else f"{html.money(cost.usd_per_day)} a day"
    )
    ui.show(html.figure("Free" if cost.usd_per_day == 0 else daily))
    matching = counted(cost.matching_runs, "matching run")
    ui.text(f"It would have sampled {cost.sampled_runs:,} of {matching} in {counted(cost.days, 'day')}.")
    drop = visit.remembered(
        ("drop", repr(rule)),
        lambda: visit.lake.detectable_drop(
            rule["agents"], rule["judges"], rule.get("sample_percent", 10), cost.matching_runs * 7 / cost.days
        ),
    )
    ui.text(drop.sentence, muted=True)
