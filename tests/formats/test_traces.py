import json
from base64 import b64encode
from datetime import UTC, datetime

import pytest

from tests.support.log_shapes import SHAPES, Chat, Part, any_value, gen_ai, otlp_line, otlp_span, pairs

CHAT = Chat("r1", "Where is 7?", "Shipped.", [("get_order", {"id": 7}, "shipped")])


def span(number, parent, attributes, start=0, end=None, name="work", chat=CHAT, events=(), **fields):
    part = Part("", name, start, start + 1 if end is None else end, None, None, events=list(events))
    part.id, part.parent = f"{number:016x}", parent and f"{parent:016x}"
    return otlp_span(chat, part, attributes) | fields


def call(asked=None, said=None, tokens=None):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": asked and json.dumps([{"role": "user", "content": asked}]),
        "gen_ai.output.messages": said and json.dumps([{"role": "assistant", "content": said}]),
        "gen_ai.usage.input_tokens": tokens,
    }


def kind(name, given=None, returned=None):
    return {"openinference.span.kind": name, "input.value": given, "output.value": returned}


def test_spans_split_over_ingests_out_of_order_and_twice_are_one_run(read):
    first, tool, last, root = (otlp_span(CHAT, part, gen_ai(part)) for part in CHAT.spans())
    read(otlp_line([last, root]))
    (run,) = read(otlp_line([tool, last]), otlp_line([first]), otlp_line([tool]))
    assert (run["input"], run["output"], run["calls"]) == (CHAT.question, CHAT.answer, CHAT.tools)
    assert (run["input_tokens"], run["duration_ms"], run["agent"], run["version"]) == (
        300,
        4000,
        "orders",
        "v12",
    )


def test_a_trace_is_running_until_its_root_arrives(read):
    now = Chat("r2", "Where?", "Here.", [], start=datetime.now(UTC))
    *children, root = (otlp_span(now, part, gen_ai(part)) for part in now.spans())
    assert read(otlp_line(children))[0]["status"] == "running"
    assert read(otlp_line([root]))[0]["status"] == "completed"


def test_ids_in_base64_and_fields_in_snake_case_meet_the_same_trace(read):
    child = span(2, 1, call("Why?", "Because.", 5))
    raw = {
        "trace_id": b64encode(bytes.fromhex(child["traceId"])).decode(),
        "span_id": b64encode(bytes.fromhex(child["parentSpanId"])).decode(),
        "start_time_unix_nano": CHAT.nanos(-1),
        "end_time_unix_nano": CHAT.nanos(2),
        "attributes": [{"key": "app.plan_tier", "value": {"string_value": "pro"}}],
    }
    (run,) = read(otlp_line([child]), {"resource_spans": [{"scope_spans": [{"spans": [raw]}]}]})
    assert (run["run_id"], run["duration_ms"]) == (CHAT.trace_id, 3000)
    assert run["context"] == {"app": {"plan_tier": "pro"}}


def test_a_call_that_two_libraries_record_counts_once_but_a_sub_agent_counts_too(read):
    spans = [
        span(1, None, kind("AGENT") | {"llm.token_count.prompt": 107, "llm.cost.total": 0.5}, end=9),
        span(2, 1, call("Why?", "Because.", 100) | {"gen_ai.usage.cost": 0.25}, end=8),
        span(3, 2, call(tokens=100)),
        span(4, 2, kind("TOOL", "{}", "found"), start=2, end=5, name="research"),
        span(5, 4, call("Look it up.", "found", 7) | {"gen_ai.usage.cost": 0.25}, start=3),
    ]
    (run,) = read(otlp_line(spans))
    assert (run["input"], run["output"], run["input_tokens"], run["cost_usd"]) == (
        "Why?",
        "Because.",
        107,
        0.5,
    )
    assert [step["kind"] for step in run["steps"]] == ["llm", "tool", "llm"]


def test_a_parent_s_tokens_count_when_its_calls_report_none(read):
    root = span(1, None, kind("AGENT") | {"llm.token_count.prompt": 50})
    assert read(otlp_line([root, span(2, 1, call("Why?", "Because."))]))[0]["input_tokens"] == 50


def test_without_tool_spans_a_call_comes_from_the_reply_and_its_result_from_the_next_request(read):
    spans = [otlp_span(CHAT, part, gen_ai(part)) for part in CHAT.spans() if part.kind != "tool"]
    assert read(otlp_line(spans))[0]["calls"] == CHAT.tools


def test_a_tool_span_without_content_takes_it_from_the_messages(read):
    private = {"gen_ai.tool.call.arguments": None, "gen_ai.tool.call.result": None}
    spans = [otlp_span(CHAT, part, gen_ai(part) | private) for part in CHAT.spans()]
    assert read(otlp_line(spans))[0]["calls"] == CHAT.tools


def test_the_input_is_this_turn_and_earlier_turns_are_history(read):
    messages = json.dumps([*CHAT.messages(), {"role": "user", "content": "And 8?"}])
    (run,) = read(otlp_line([span(1, None, call(said="Held.") | {"gen_ai.input.messages": messages})]))
    assert (run["input"], run["output"], run["calls"]) == ("And 8?", "Held.", [])
    assert [turn["role"] for turn in run["steps"][1]["input"]] == ["user", "assistant", "tool", "assistant"]


def test_a_model_s_json_answer_stays_its_text(read):
    answer = '{"choices": ["tea", "milk"], "answer": "tea"}'
    attributes = kind("LLM", "Which?") | {"llm.output_messages.0.message.content": answer}
    assert read(otlp_line([span(1, None, attributes)]))[0]["output"] == answer


def test_a_failed_tool_is_a_step_s_error_and_a_failed_root_fails_the_run(read):
    failure = {
        "status": {"code": "STATUS_CODE_ERROR"},
        "events": [("exception", {"exception.message": "Boom"})],
    }
    other = Chat("r2", "", "", [])
    runs = read(
        otlp_line(
            [span(1, None, kind("AGENT", "Why?", "Sorry.")), span(2, 1, kind("TOOL", "{}"), **failure)]
        ),
        otlp_line([span(1, None, kind("AGENT", "Why?"), start=5, chat=other, **failure)]),
    )
    assert [(run["status"], run["error"]) for run in runs] == [("completed", None), ("failed", "Boom")]
    assert runs[0]["steps"][0]["error"] == "Boom"


def test_what_does_not_concern_a_model_is_neither_run_nor_reject(read):
    other = Chat("r2", "", "", [])
    request = span(1, None, {"http.request.method": "GET", "session.id": "s"}, chat=other)
    runs = read(otlp_line([request]), {"resourceMetrics": []}, *SHAPES["otlp"](CHAT))
    assert [run["run_id"] for run in runs] == [CHAT.trace_id]


def test_content_in_log_records_joins_its_span(read):
    def logged(name, body, second):
        ids = {"traceId": CHAT.trace_id, "spanId": f"{1:016x}", "timeUnixNano": str(CHAT.nanos(second))}
        record = ids | {"attributes": pairs({"event.name": name}), "body": any_value(body)}
        return {"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}

    reply = logged("gen_ai.choice", {"index": 0, "message": {"content": "Because."}}, 1)
    read(reply, logged("gen_ai.user.message", {"content": "Why?"}, 0), logged("other", {}, 0))
    (run,) = read(otlp_line([span(1, None, call(tokens=5))]), reply)
    assert (run["input"], run["output"], run["input_tokens"]) == ("Why?", "Because.", 5)


def test_attributes_set_the_arm_and_the_expectations_and_keys_are_dropped(read):
    own = {
        "verdictlake.arm": "cheap",
        "verdictlake.expected": '{"strings": ["7"]}',
        "app.api_key": "k",
        "tier": 2,
    }
    (run,) = read(otlp_line([span(1, None, call("Why?", "Because.") | own)]))
    assert (run["arm"], run["expected"], run["context"]) == ("cheap", {"strings": ["7"]}, {"tier": 2})


@pytest.mark.parametrize(("field", "cause"), [("startTimeUnixNano", "'soon'"), ("status", "$.status")])
def test_a_bad_span_costs_the_others_in_its_batch_nothing(lake, write, runs, field, cause):
    bad = span(2, None, call("Lost?"), chat=Chat("r2", "", "", []), **{field: "soon"})
    done = lake.ingest(write([otlp_line([bad, span(1, None, call("Why?", "Because."))])]))
    assert (done.rejected, [run["output"] for run in runs()]) == (1, ["Because."])
    assert cause in lake.sql("select reason from rejects").item()


def test_a_very_deep_trace_is_read_and_a_circular_one_is_rejected(lake, write, runs):
    deep = [span(n, n - 1 or None, kind("CHAIN") | {"llm.token_count.prompt": 5}) for n in range(1, 5000)]
    other = Chat("r2", "", "", [])
    circle = [span(1, 2, call("Why?"), chat=other), span(2, 1, call("Why?"), chat=other)]
    done = lake.ingest(
        write([otlp_line([*deep, span(5000, 4999, call("Why?", "So.", 5))]), otlp_line(circle)])
    )
    assert (done.rejected, [run["input_tokens"] for run in runs()]) == (1, [5])


def test_langsmith_runs_nested_under_their_parent_need_no_trace_id(read):
    reply = {"id": ["langchain", "AIMessage"], "type": "constructor", "kwargs": {"content": "Because."}}
    reply["kwargs"]["usage_metadata"] = {"input_tokens": 9, "output_tokens": 2, "total_tokens": 11}
    child = {"id": "b", "run_type": "llm", "inputs": {}, "outputs": {"generations": [[{"message": reply}]]}}
    root = {"id": "a", "name": "rag", "run_type": "chain", "start_time": 1796117400000, "child_runs": [child]}
    (run,) = read(root | {"inputs": {"question": "Why?", "tier": "pro", "ground_truth": "So."}})
    assert (run["run_id"], run["agent"], run["output"], run["input_tokens"]) == ("a", "rag", "Because.", 9)
    assert (run["input"], run["context"], run["expected"]) == ("Why?", {"tier": "pro"}, {"answer": "So."})


def test_langfuse_tables_join_and_split_off_tokens_are_added_back(read):
    trace = {"id": "t", "timestamp": "2026-12-01 09:30:00.000", "name": "help", "bookmarked": False}
    generation = {
        "id": "g",
        "trace_id": "t",
        "parent_observation_id": None,
        "type": "GENERATION",
        "start_time": "2026-12-01 09:30:01.000",
        "output": "42",
        "usage_details": {"input": 20, "input_cached_tokens": 80, "output": 5, "total": 105},
        "total_cost": 0,
    }
    read(generation)
    (run,) = read(trace | {"input": '"Why?"', "user_id": "u"})
    assert (run["agent"], run["input"], run["output"]) == ("help", "Why?", "42")
    assert (run["input_tokens"], run["cost_usd"]) == (100, None)


def test_calls_side_by_side_count_once_only_if_two_libraries_recorded_one(read):
    def calls(chat, name, model):
        outer = span(
            2, 1, call("Why?", "So.", 10) | {"llm.model_name": "luna"}, end=3, name="chat", chat=chat
        )
        inner = span(3, 1, call("Why?", "So.", 10) | {"llm.model_name": model}, start=1, name=name, chat=chat)
        return otlp_line([outer, inner])

    cases = [("openai.chat", "luna-2026"), ("chat", "luna"), ("chat terra", "terra")]
    runs = read(*(calls(Chat(str(n), "", "", [], CHAT.at(n)), *case) for n, case in enumerate(cases)))
    assert [run["input_tokens"] for run in runs] == [10, 20, 20]


def test_the_langfuse_sdk_s_own_spans_keep_their_tokens_cost_and_metadata(read):
    offered = {"role": "tool", "content": {"type": "function", "function": {"name": "get_order"}}}
    usage = {"input": 40, "input_cache_read": 60, "output": 6, "output_reasoning": 4, "total": 110}
    attributes = {
        "observation.type": "generation",
        "observation.input": json.dumps([{"role": "user", "content": "Why?"}, offered]),
        "observation.usage_details": json.dumps(usage),
        "observation.cost_details": '{"input": 0.25, "output": 0.5}',
        "trace.metadata.tier": '"pro"',
        "environment": "staging",
        "version": "v3",
    }
    (run,) = read(otlp_line([span(1, None, {f"langfuse.{key}": value for key, value in attributes.items()})]))
    assert (run["input_tokens"], run["output_tokens"], run["cost_usd"]) == (100, 10, 0.75)
    assert (run["version"], run["context"]) == ("v3", {"tier": "pro", "environment": "staging"})
    assert [step["kind"] for step in run["steps"]] == ["llm"]


def test_a_langfuse_root_observation_stands_for_its_trace(read):
    ids = {"id": "o", "traceId": "t", "parentObservationId": "http", "isRootObservation": True}
    fields = {"type": "SPAN", "name": "help", "startTime": "2026-12-01T09:30:00Z", "input": "Why?"}
    (run,) = read(ids | fields | {"sessionId": "s", "userId": "u"})
    assert (run["agent"], run["session_id"], run["context"]) == ("help", "s", {"user_id": "u"})


def test_langsmith_s_second_api_has_types_in_capitals_and_lists_of_parents(read):
    row = {"trace_id": "a", "start_time": 1796117400, "end_time": 1796117401}
    root = row | {"id": "a", "name": "rag", "run_type": "CHAIN", "inputs": {"question": "Why?"}}
    tool = {"id": "b", "name": "find", "run_type": "TOOL", "inputs": {"id": 7}, "outputs": {"output": "held"}}
    (run,) = read(
        {"items": [row | tool | {"parent_run_ids": ["a"], "start_time": 1796117399}]},
        {"items": [{"root_run": root | {"thread_id": "s"}}]},
    )
    assert (run["agent"], run["input"], run["session_id"]) == ("rag", "Why?", "s")
    assert run["calls"] == [("find", {"id": 7}, "held")]


@pytest.mark.parametrize("result", ['"shipped"', '[{"text": "shipped"}]'])
def test_a_tool_s_text_that_its_span_holds_as_json_is_text(read, result):
    spans = [
        otlp_span(CHAT, part, gen_ai(part) | {"gen_ai.tool.call.result": result}) for part in CHAT.spans()
    ]
    assert read(otlp_line(spans))[0]["calls"] == CHAT.tools


def test_results_whose_ids_are_not_those_of_the_calls_pair_in_order(read):
    asked = [{"type": "tool_call", "id": f"find_{n}", "name": "find", "arguments": {"id": n}} for n in (1, 2)]
    got = [{"type": "tool_call_response", "id": f"find_{n}", "response": f"order {n + 1}"} for n in (0, 1)]
    first = call("Why?") | {"gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": asked}])}
    last = call(said="So.") | {"gen_ai.input.messages": json.dumps([{"role": "user", "parts": got}])}
    (run,) = read(otlp_line([span(2, 1, first), span(3, 1, last, start=2)]))
    assert run["calls"] == [("find", {"id": n}, f"order {n}") for n in (1, 2)]
