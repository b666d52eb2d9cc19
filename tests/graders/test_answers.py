import random

import pytest
from msgspec.structs import replace

from pipelines.grading.findings import NotApplicable
from pipelines.grading.graders import CodeGrader, ModelGrader, Options, all_graders
from pipelines.run import Run, Step
from tests.support.graded import call, finding, run_of, said, score, score_of, user


@pytest.mark.parametrize(
    ("answer", "string", "expected"),
    [
        ("It runs on **linux**.", "Linux", 1),
        ("You owe $1,204.50.", "1204.5", 1),
        ("Es sind 1.204,50 €.", "1204.5", 1),
        ("You owe 40.50.", "40,5", 1),
        ("We don’t  ship there.", "don't ship", 1),
        ("It was refunded.", "refund", 1),
        ("返金済みです", "返金", 1),
        ({"text": 'Press "OK"'}, 'press "ok"', 1),
        ("The key is invalid.", "valid", 0),
        ("It costs 140.", "40", 0),
        ("It costs 40.5.", "40", 0),
        (None, "None", 0),
    ],
)
def test_a_string_is_found_whatever_its_format_but_not_inside_another(answer, string, expected):
    assert score("string_content", run_of(answer, strings=[string])) == expected


def test_all_strings_count_unless_the_best_one_decides():
    run = run_of("Linux.", strings=["Windows", "Linux"])
    assert (score("string_content", run), score("string_content", run, match="best")) == (0.5, 1)


def test_a_string_may_be_in_any_reply_of_a_conversation_but_not_in_the_users_words():
    run = run_of("You are welcome.", said("It is $327."), user("Not 400? Thanks."), strings=["327", "400"])
    assert score("string_content", run) == 0.5


@pytest.mark.parametrize(
    ("answer", "kind", "expected"),
    [
        ("| Plan | Price |\n|---|---:|\n| Pro | 20 |", "table", 1),
        ("See the table below.", "table", 0),
        ({"type": "bar_chart", "data": []}, "chart", 1),
        ("```mermaid\npie\n```", "chart", 1),
        ("```mermaid\npie\n```", "code", 0),
        ("1. Open it\n2. Close it", "list", 1),
    ],
)
def test_a_view_must_be_shown_not_mentioned(answer, kind, expected):
    assert score("output_modality", run_of(answer, modality=kind)) == expected


def test_completion_needs_an_answer_and_no_error():
    runs = (
        Run(output="Yes."),
        Run(output=" "),
        Run(output="Yes.", error="Cut."),
        Run(output="Yes.", status="failed"),
    )
    assert [score("completion", run) for run in runs] == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("name", "value"), [("duration", 900), ("ttft", 80), ("token_usage", 300), ("step_count", 2)]
)
def test_a_measurement_has_a_score_only_against_a_limit(name, value):
    steps = [user("And?"), Step("llm", input_tokens=100), Step("llm", input_tokens=200)]
    run = Run(duration_ms=900, ttft_ms=80, input_tokens=300, steps=steps)
    assert finding(name, run).value == value
    assert [score(name, run, limit=limit) for limit in (None, value, value - 1)] == [None, 1, 0]
    assert isinstance(finding(name, Run(output="Yes.")), NotApplicable)


def test_consistency_compares_iterations_and_needs_more_than_one():
    def beside(*others):
        grade = all_graders()["consistency"].grade
        return score_of(grade(run_of("It is $1,200.00."), [run_of(other) for other in others], Options()))

    assert (beside(), beside("it is $1200")) == (None, 1)
    assert beside("No idea, maybe 7.") == 0


@pytest.mark.parametrize(
    ("name", "applies", "does_not"),
    [
        ("accuracy", run_of(answer="Yes."), run_of()),
        ("grounding", run_of(reference="Yes."), run_of()),
        ("faithfulness", run_of("Yes.", user("And?"), call()), run_of("Yes.", call(), user("And?"))),
        ("safety", run_of(safety="Must refuse."), run_of(safety=False)),
        ("clarification", run_of("Which order?"), run_of("See https://example.com/?page=2.")),
        ("error_recovery", run_of("Sorry.", call(error="Down.")), run_of("Done.", call())),
        ("clarity", run_of(), run_of("")),
        ("transparency", run_of(), run_of(None)),
    ],
)
def test_a_model_grader_is_skipped_where_it_does_not_apply(name, applies, does_not):
    skip = all_graders()[name].skip
    assert skip(applies) is None
    assert skip(does_not).reason


def test_a_grader_that_expects_something_does_not_apply_without_it():
    run = run_of("It is 40.", call("search", {"id": 7}, 40), user("And?"), call())
    for grader in all_graders().values():
        if grader.expects:
            found = grader.skip(run) if isinstance(grader, ModelGrader) else finding(grader.name, run)
            assert isinstance(found, NotApplicable), grader.name


def test_any_json_in_a_run_gives_a_score_in_range_or_none():
    chance = random.Random(3)
    scalars = [None, True, 0, -1.5, 1e308, 10**30, "", "9" * 400, "$1,204.50", "12%", "last 9999 years", "{"]
    scalars += [
        "2026-13-45",
        "0001-01-01",
        "9999-12-31",
        "since February 30",
        "last 0 days",
        "-,",
        "٣ ²",
        "7d",
    ]

    def value(depth=0):
        if depth > 2 or chance.random() < 0.5:
            return chance.choice(scalars)
        items = [value(depth + 1) for _ in range(chance.randint(0, 4))]
        keys = ["start", "end", "days", "amount_cents", "type"]
        return items if chance.random() < 0.5 else dict(zip(chance.sample(keys, 4), items, strict=False))

    for _ in range(600):
        expected = {key: value() for key in ("strings", "modality", "agent", "tools", "sources", "entity")}
        steps = (
            call("search", value(), value()),
            said(value()),
            user(value()),
            call("handoff", value(), value()),
        )
        run = run_of(
            value(), *steps, input=value(), tool_calls=[{"name": "search", "args": value()}], **expected
        )
        for grader in all_graders().values():
            if isinstance(grader, CodeGrader):
                found = score(grader.name, replace(run, context={"now": value()}))
                assert found is None or 0 <= found <= 1, (grader.name, run)
