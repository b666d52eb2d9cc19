"""The form for a judge."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
import yaml

from verdictlake.display import html
from verdictlake.pages.evaluators.draft import Draft, Fields, filled, find_saved, open_draft, show_actions
from verdictlake.pages.evaluators.trial import offer_trial
from verdictlake.pages.kit import ui
from verdictlake.pages.kit.visit import Visit
from warehouse.errors import VerdictlakeError

BUILT_IN = "Built-in grader"
_MODEL_FIELDS = ("model", "instructions", "max_tokens", "params", "price", "timeout", "max_run_chars")
_FILE_ONLY = ("python", "api_base")


@cache
def starters() -> dict[str, Fields]:
    written = yaml.safe_load(Path(__file__).with_name("starters.yaml").read_text(encoding="utf-8"))
    return {**written, "Blank": {"rubrics": [_new_rubric()]}, BUILT_IN: {"builtin": "numeric_invariant"}}


def show(visit: Visit) -> None:
    saved = find_saved(visit, "judge", visit.lake.judges())
    start = {} if saved else starters()[ui.url_tabs("starter", {name: name for name in starters()})]
    draft = open_draft("judge", saved, start)
    needs_model = _show_fields(visit, draft)
    draft.finish(saved)

    def save() -> None:
        stored = visit.lake.save_judge(_as_judge(draft.fields, needs_model), revision=draft.revision)
        draft.close()
        if any(stored.name in rule.judges for rule in visit.config.rules):
            ui.flash(
                f'The judge "{stored.name}" is saved. Earlier verdicts stand until their runs are regraded.'
            )
            visit.go("evaluators")
        ui.flash(f'The judge "{stored.name}" is saved. Now say which runs it grades.')
        visit.go("edit-rule", use=stored.name)

    offer_trial(visit, draft.key, lambda: _as_judge(draft.fields, needs_model))
    show_actions(visit, "judge", draft, save)


def _show_fields(visit: Visit, draft: Draft) -> bool:
    """Draw the fields of this kind of judge, and say whether it calls a model."""
    fields = draft.fields
    with st.container(horizontal=True):
        draft.text(
            fields, "name", "Name", disabled=draft.revision is not None, placeholder=fields.get("builtin")
        )
        needs_model = _choose_grader(draft) if "builtin" in fields else "python" not in fields
        if needs_model:
            fields.setdefault(
                "model",
                next(
                    (judge.model for judge in visit.config.judges if judge.model and not judge.api_base), ""
                ),
            )
            hint = "Any litellm provider/model. Its key comes from the server's environment."
            draft.text(fields, "model", "Model", placeholder="openai/gpt-6-luna", help=hint)
    if "builtin" in fields:
        _show_options(draft)
    for name in _FILE_ONLY:
        if name in fields:
            ui.text(f"{name}: {fields[name]} (only `verdictlake apply` can change this)", muted=True)
    if needs_model:
        draft.text(
            fields,
            "instructions",
            "Instructions",
            height="content",
            placeholder="House rules that the judge should know",
        )
    if "rubrics" in fields:
        _show_rubrics(draft)
    _show_alert(draft)
    if needs_model:
        _show_model_settings(draft)
    elif "python" in fields:
        draft.number(fields, "timeout", "Timeout in seconds", step=10.0, placeholder="180", width=200)
    return needs_model


def _choose_grader(draft: Draft) -> bool:
    from pipelines.grading.graders import ModelGrader, all_graders

    draft.choice(draft.fields, "builtin", "Grader", sorted(all_graders()))
    return isinstance(all_graders()[draft.fields["builtin"]], ModelGrader)


def _show_options(draft: Draft) -> None:
    from pipelines.grading.graders import all_graders

    grader = all_graders()[draft.fields["builtin"]]
    ui.text(html.join(grader.measures, html.muted(f"Needs: {grader.needs}")))
    schemas = grader.options.model_json_schema()["properties"]
    options = draft.fields.setdefault("options", {})
    for name, schema in schemas.items():
        label = schema["title"]
        if "enum" in schema:
            draft.choice(options, name, label, schema["enum"], grader.name, width=240)
        elif schema.get("type") == "array":
            given = options.get(name, [])
            options[name] = st.multiselect(
                label, given, given, accept_new_options=True, **draft.widget(options, name, grader.name)
            )
        else:
            draft.number(options, name, label, grader.name, step=1.0, width=240)
    for name, value in list(options.items()):
        if name not in schemas or value in (None, [], schemas[name].get("default")):
            del options[name]


def _show_rubrics(draft: Draft) -> None:
    rubrics = draft.fields["rubrics"]
    for place, rubric in enumerate(rubrics):
        with st.container(border=True, gap="xsmall"):
            with st.container(
                horizontal=True, vertical_alignment="bottom", horizontal_alignment="distribute"
            ):
                draft.text(rubric, "name", "Rubric", place, width=300)
                draft.remover("rubric", rubrics, place, place)
            for row, criterion in enumerate(rubric["criteria"]):
                labels = {"label_visibility": "collapsed" if row else "visible"}
                with st.container(horizontal=True):
                    draft.text(criterion, "name", "Criterion", place, row, width=180, **labels)
                    draft.text(
                        criterion,
                        "description",
                        "What earns full points",
                        place,
                        row,
                        height="content",
                        **labels,
                    )
                    draft.number(criterion, "max_points", "Points", place, row, step=1.0, width=80, **labels)
                    draft.remover("criterion", rubric["criteria"], row, place, row)
            draft.adder("Add a criterion", rubric["criteria"], _new_criterion(), place)
    draft.adder("Add a rubric", rubrics, _new_rubric())


def _show_alert(draft: Draft) -> None:
    alert = draft.fields.setdefault("alert", {})
    with st.container(horizontal=True):
        draft.number(
            alert,
            "below",
            "Alert when the mean falls below",
            step=0.05,
            placeholder="No threshold",
            width=240,
        )
        draft.choice(
            alert,
            "window",
            "over the latest",
            (10, 1, 50, 100, "all"),
            format_func="{} verdicts".format,
            width=160,
        )


def _show_model_settings(draft: Draft) -> None:
    fields = draft.fields
    if not isinstance(fields.get("params", ""), str):
        fields["params"] = json.dumps(fields["params"])
    with st.expander("Limits, price and parameters"):
        with st.container(horizontal=True):
            draft.number(fields, "max_tokens", "Most tokens in a reply", step=500, placeholder="Default")
            draft.number(fields, "timeout", "Timeout in seconds", step=10.0, placeholder="180")
            draft.number(
                fields,
                "max_run_chars",
                "Shorten a run above this many characters",
                step=10_000,
                placeholder="100000",
            )
        with st.container(horizontal=True):
            for side in ("input", "output"):
                label = f"USD per million {side} tokens"
                draft.number(
                    fields.setdefault("price", {}),
                    side,
                    label,
                    "price",
                    step=0.1,
                    placeholder="From the price list",
                )
            draft.text(fields, "params", "Parameters, as JSON", placeholder='{"temperature": 0}')


def _as_judge(fields: Fields, needs_model: bool) -> Fields:
    judge = filled(
        fields | {"name": fields["name"] or fields.get("builtin"), "price": filled(fields.get("price", {}))}
    )
    if judge["alert"]["below"] is None:
        del judge["alert"]
    if "builtin" in judge and not needs_model:
        return {name: value for name, value in judge.items() if name not in _MODEL_FIELDS}
    if "params" in judge:
        judge["params"] = _parsed(judge["params"])
    return judge


def _parsed(params: str) -> Any:
    try:
        return json.loads(params)
    except ValueError as error:
        raise VerdictlakeError(
            f'The parameters are not JSON, such as {{"temperature": 0}}: {error}.'
        ) from error


def _new_criterion() -> Fields:
    return {"max_points": 10}


def _new_rubric() -> Fields:
    return {"criteria": [_new_criterion()]}
