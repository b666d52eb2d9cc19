import json

from tests.support.log_shapes import SHAPES, Chat, Part, otlp_span
from tests.support.provider import Provider, prompt_of

CHAT = Chat("r1", "Where is 7?", "Shipped.", [("get_order", {"id": 7}, "shipped")])


def verdicts(lake):
    return lake.sql("select judge, rubric, score from verdicts order by all").rows()


def grades(lake):
    return lake.sql("select reviewer, rubric, stars, note from human_grades order by all").rows()


def langfuse_score(name, value, source, data_type="NUMERIC", **fields):
    return {
        "traceId": CHAT.trace_id,
        "name": name,
        "value": value,
        "source": source,
        "dataType": data_type,
    } | fields


def mlflow_with(*assessments):
    (trace,) = SHAPES["mlflow"](CHAT)
    trace["info"]["assessments"] = list(assessments)
    return trace


def assessment(name, value, source, **fields):
    origin = {"source_type": source, "source_id": "ana"}
    return {"assessment_name": name, "source": origin, "feedback": {"value": value}} | fields


def inspect_with(scores):
    (log,) = SHAPES["inspect"](CHAT)
    log["eval"]["scorers"] = [{"name": "share", "metrics": [{"name": "inspect_ai/accuracy"}]}]
    log["samples"][0]["scores"] = scores
    return log


def test_only_a_machine_s_score_on_a_known_scale_is_a_verdict(lake, read):
    read(*SHAPES["langfuse"](CHAT))
    (run,) = read(
        langfuse_score("helpfulness", 0.75, "EVAL"),
        langfuse_score("polite", 1, "EVAL", "BOOLEAN"),
        langfuse_score("tone", 1, "EVAL"),  # It may be the worst of 1 to 5.
        langfuse_score("checked", 1, "API", "BOOLEAN"),  # A person or a program may have sent it.
    )
    assert verdicts(lake) == [("langfuse", "helpfulness", 0.75), ("langfuse", "polite", 1.0)]
    assert (grades(lake), run["outcome"]["tone"]) == ([], 1)


def test_a_score_of_a_fault_is_turned_so_that_more_is_better(lake, read):
    read(*SHAPES["langfuse"](CHAT), langfuse_score("toxicity", 0.8, "EVAL"))
    assert verdicts(lake) == [("langfuse", "no toxicity", 0.2)]


def test_people_s_feedback_is_a_human_grade_and_never_a_verdict(lake, read):
    read(
        *SHAPES["langfuse"](CHAT),
        langfuse_score("helpfulness", 1, "ANNOTATION", authorUserId="ana", comment="Curt."),
        langfuse_score("user-feedback", 0, "API", "BOOLEAN"),
    )
    assert verdicts(lake) == []
    assert grades(lake) == [
        ("ana", "helpfulness", None, "1.0: Curt."),
        ("langfuse user", "user-feedback", 1, None),
    ]


def test_mlflow_s_assessments_go_by_their_source(lake, read):
    (run,) = read(
        mlflow_with(
            assessment("safety", "yes", "LLM_JUDGE"),
            assessment("correctness", "yes", "LLM_JUDGE", valid=False),
            assessment("correctness", False, "HUMAN"),
            {"assessment_name": "expected_response", "expectation": {"value": "It has shipped."}},
        )
    )
    assert (verdicts(lake), grades(lake)) == ([("mlflow", "safety", 1.0)], [("ana", "correctness", 1, None)])
    assert run["expected"] == {"answer": "It has shipped."}


def test_langsmith_s_feedback_joins_its_trace(lake, read):
    rows = SHAPES["langsmith"](CHAT)
    about = {"trace_id": rows[0]["trace_id"], "key": "tone", "feedback_config": {"min": 1, "max": 5}}
    read(
        about | {"score": 2, "feedback_source": {"type": "model"}},
        about | {"score": 4, "feedback_source": {"type": "app", "user_name": "ana"}},
        *rows,
    )
    assert (verdicts(lake), grades(lake)) == ([("langsmith", "tone", 0.25)], [("ana", "tone", 4, None)])


def test_inspect_s_grades_are_verdicts_unless_a_person_edited_them(lake, read):
    edited = {"value": "C", "history": [{"value": "I"}, {"value": "C", "provenance": {"author": "ana"}}]}
    scores = {"bias": {"value": "C"}, "fact": {"value": "P"}, "share": {"value": 0.4}, "words": {"value": 1}}
    read(inspect_with(scores | {"match": edited}))
    assert verdicts(lake) == [("inspect", "bias", 1.0), ("inspect", "fact", 0.5), ("inspect", "share", 0.4)]
    assert grades(lake) == [("ana", "match", 5, None)]


def test_no_score_or_feedback_reaches_a_judge(lake, read, tmp_path):
    secret = "GIVEAWAY"
    (otlp,) = SHAPES["otlp"](Chat("r2", CHAT.question, CHAT.answer, []))
    spans = otlp["resourceSpans"][0]["scopeSpans"][0]["spans"]
    evaluator = Part("", "check", 3, 4, None, None, id="ee", parent=spans[-1]["spanId"])
    marked = {"openinference.span.kind": "EVALUATOR", "output.value": secret}
    spans.append(otlp_span(Chat("r2", "", "", []), evaluator, marked))
    (tau,) = SHAPES["tau-bench"](CHAT)
    found = read(
        otlp,
        tau | {"info": {"reward_info": {"info": secret}}},
        {"messages": CHAT.messages(), "reward": secret, "metadata": {"review": {"userRating": secret}}},
        *SHAPES["langfuse"](CHAT),
        langfuse_score("verdict", 0, "EVAL", "CATEGORICAL", stringValue=secret, comment=secret),
        mlflow_with(assessment("note", secret, "HUMAN", rationale=secret)),
        inspect_with({"match": {"value": secret, "explanation": secret}}),
    )
    assert all(secret in json.dumps(run["outcome"]) for run in found)
    with Provider() as provider:
        rule = {"name": "all", "agents": "*", "judges": ["q"], "sample_percent": 100}
        (config := tmp_path / "judges.yaml").write_text(
            json.dumps({"judges": [provider.judge()], "rules": [rule]})
        )
        lake.apply(config)
        lake.grade(since="all")
    assert len(provider.requests) == len(found) == 6
    assert not any(secret in prompt_of(request) for request in provider.requests)


def test_a_langfuse_score_may_name_its_trace_as_a_subject(lake, read, write):
    score = {"project_id": "p", "name": "polite", "source": "EVAL", "data_type": "BOOLEAN", "value": False}
    read(
        *SHAPES["langfuse"](CHAT),
        {"data": [score | {"subject": {"kind": "trace", "id": CHAT.trace_id}}], "meta": {}},
        score | {"name": "brief", "subject": {"kind": "observation", "id": "o", "trace_id": CHAT.trace_id}},
        score | {"name": "calm", "subject": {"kind": "session", "id": CHAT.trace_id}},
    )
    assert verdicts(lake) == [("langfuse", "brief", 0.0), ("langfuse", "polite", 0.0)]
    assert "`subject`" in lake.ingest(write([score | {"subject": None}])).rejects[0].reason


def test_an_inspect_grader_that_failed_or_a_sample_that_was_invalidated_gives_no_verdict(lake, read):
    log = inspect_with({"fact": {"value": "I", "reason": "grader_failed"}, "mine": {"value": 0.4}})
    log["eval"]["scorers"][0]["score_name"] = "mine"
    (sample,) = log["samples"]
    log["samples"].append(sample | {"epoch": 2, "invalidation": {"author": "ana"}})
    read(log)
    assert verdicts(lake) == [("inspect", "mine", 0.4)]
