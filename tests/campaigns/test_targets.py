import json
import time

import pytest
from aiohttp import web

from pipelines.campaigns.targets import http
from tests.campaigns.agents import asking, by_name, campaign, model, target
from tests.support.protocols import SIGNATURE, Protocols
from tests.support.provider import Provider, Reply, schema_of
from verdictlake import VerdictlakeError, samples

BALANCES = {
    "type": "agent",
    "data": {"accounts": [{"id": 7, "balance": 1204.5}, {"id": 8, "balance": 3}]},
    "tools": [
        {
            "name": "get_balance",
            "parameters": {"id": "integer"},
            "sql": "select balance from accounts where id = $id",
        }
    ],
}
STREAMED_TABLE = (
    ": ping\r\n\r\ndata: | a |\r\ndata: |---|\r\n\r\n"
    'data: {"output": "\u2028end"}\n\ndata: {"output_tokens": 9}\n\ndata: [DONE]\n\n'
)


STATUS = {"type": "agent", "tools": [{"name": "get_status", "fixtures": [{"result": "fine"}]}]}


def events(*values):
    return "".join(f"data: {json.dumps(value)}\n\n" for value in values)


def chunk(**delta):
    return {"choices": [{"delta": delta}]}


def asked_of(lake, answer, tests=None, **fields):
    """Give the runs of an endpoint whose responses `answer(body, request)` gives."""

    class Scripted(Provider):
        def routes(self):
            return [web.post("/agent", self._answer)]

        async def _answer(self, request):
            reply = answer(await request.json(), request)
            return (
                web.Response(text=reply, content_type="text/event-stream")
                if isinstance(reply, str)
                else reply
            )

    with Scripted() as endpoint:
        agent = {"http": f"{endpoint.origin}/agent", "concurrency": 1}
        report = lake.run_campaign(campaign(agent, tests=tests or asking("a"), **fields))
    return [each.run for each in report.answers()]


class Endpoint(Provider):
    def routes(self):
        return [web.post("/agent", self._answer)]

    async def _answer(self, http):
        self.requests.append(body := await http.json())
        self.headers.append(http.headers)
        match body["input"]:
            case "json":
                return web.json_response({"output": "json", "steps": [{"kind": "tool", "name": "look"}]})
            case "events":
                return web.Response(text="data: eve\n\ndata: nts\n\n", content_type="text/event-stream")
            case "table":
                return web.Response(text=STREAMED_TABLE, content_type="text/event-stream")
            case "broken":
                return web.Response(status=500, text=f"Refused {http.headers['Authorization']}")
        return web.Response(text=body["input"])


def test_a_model_runs_a_tool_loop_over_sql_and_meets_a_planned_failure(lake, provider):
    def script(request):
        last = request["messages"][-1]
        if last["role"] == "user" or last["content"].startswith("Error"):
            return Reply(tool_calls=[("get_balance", {"id": "7"})])
        return f"You have ${json.loads(last['content'])[0]['balance']:,.2f}."

    provider.script = script
    expected = {"tool_calls": [{"name": "get_balance", "args": {"id": 7}}]}
    test = {"prompt": "What is my balance?", "fail": "get_balance", "expected": expected}
    graders = ["tool_args", "numeric_invariant", "token_usage"]
    report = lake.run_campaign(campaign(model(provider), tests=[test], graders=graders, **BALANCES))
    [answer] = report.answers()
    assert answer.run.output == "You have $1,204.50."
    assert [bool(step.error) for step in answer.run.tool_steps] == [True, False]
    assert report.summary()["test_score"] == {"low": 1, "high": 1}
    assert by_name(report)["token_usage"]["mean_value"] == 3 * 1100


def test_a_model_that_only_calls_tools_fails_at_the_step_limit(lake, provider):
    provider.script = lambda _: Reply(tool_calls=[("get_balance", {"id": 7})])
    report = lake.run_campaign(campaign(model(provider), tests=asking("loop"), max_steps=3, **BALANCES))
    [answer] = report.answers()
    assert "step limit" in answer.run.error
    assert (len(answer.run.tool_steps), provider.calls) == (3, 4)


def test_each_turn_and_iteration_is_sent_with_its_own_history(lake, provider):
    fields = campaign(model(provider, system_prompt="Be brief."), tests=[{"turns": ["a", "b"]}], iterations=2)
    lake.run_campaign(fields)
    sent = sorted([message["content"] for message in request["messages"]] for request in provider.requests)
    assert sent == [["Be brief.", "a"]] * 2 + [["Be brief.", "a", "OK", "b"]] * 2


def test_time_to_first_token_needs_a_stream(lake, provider):
    targets = [
        model(provider, name="streams"),
        model(provider, name="whole", stream=False),
        "in_parts",
        "echo",
    ]
    rows = lake.run_campaign(campaign(*targets, graders=["ttft"])).graders()
    assert rows.select("measured", "not_applicable").rows() == [(2, 0), (0, 2), (2, 0), (0, 2)]


def test_an_endpoint_answers_in_text_json_or_events_and_its_key_stays_out_of_the_report(lake, monkeypatch):
    monkeypatch.setenv("AGENT_PASS", "open-sesame-42")
    with Endpoint() as endpoint:
        http = {"http": f"{endpoint.origin}/agent", "headers": {"Authorization": "Basic $AGENT_PASS"}}
        report = lake.run_campaign(campaign(http, tests=asking("text", "json", "events", "broken")))
    text, structured, events, broken = (answer.run for answer in report.answers())
    assert [text.output, structured.output, events.output] == ["text", "json", "events"]
    assert (text.ttft_ms, structured.tool_steps[0].name) == (None, "look")
    assert events.ttft_ms > 0
    assert "answered 500" in broken.error
    assert len(endpoint.requests) == 4
    assert endpoint.headers[0]["Authorization"] == "Basic open-sesame-42"
    assert b"open-sesame-42" not in report.to_json()


def test_a_target_that_fails_or_hangs_scores_no_better_than_one_that_is_wrong(lake):
    targets = ["wrong_when_hard", "fails_when_hard", target("hangs_when_hard", timeout=2)]
    report = lake.run_campaign(campaign(*targets))
    assert report.targets().select("low", "unanswered").rows() == [(0.5, 0), (0.5, 1), (0.5, 1)]
    errors = [answer.run.error for answer in report.answers("hard")]
    assert errors == [None, "RuntimeError: Too hard.", "Timed out: no reply in 2 seconds."]
    assert len(report.problems(fail_under=0)) == 2


def test_the_sample_sets_exercise_all_25_graders(lake, provider):
    provider.script = lambda request: None if schema_of(request) else "Which one do you mean?"
    agent = {"python": "verdictlake.samples.agent:v2"}
    fields = {"type": "agent", "iterations": 2, "graders": None, "grader_model": model(provider)}
    tests = [path.stem for path in samples.TEST_SETS]
    rows = lake.run_campaign(campaign(agent, model(provider), tests=tests, **fields)).graders().to_dicts()
    assert len({row["name"] for row in rows if row["scored"] or row["measured"]}) == 25
    assert not any(row["failed"] or row["pending"] for row in rows)


def test_a_function_that_cannot_be_imported_starts_no_campaign(lake):
    with pytest.raises(VerdictlakeError, match="missing"):
        lake.run_campaign(campaign("missing"))
    assert not lake.exists() or lake.campaigns().is_empty()


def test_a_streamed_answer_keeps_its_line_breaks_and_takes_no_text_from_other_fields(lake):
    with Endpoint() as endpoint:
        report = lake.run_campaign(campaign({"http": f"{endpoint.origin}/agent"}, tests=asking("table")))
    [answer] = report.answers()
    assert (answer.run.output, answer.run.output_tokens) == ("| a |\n|---|\u2028end", 9)


def test_a_stream_keeps_every_step_and_its_last_event_and_takes_no_text_from_a_ping(lake):
    steps = [{"steps": [{"kind": "tool", "name": name}]} for name in ("first", "second")]
    stream = events(*steps) + "event: ping\ndata: 12:00\n\nevent: token\ndata: one\n\ndata:  two"
    [run] = asked_of(lake, lambda *_: stream)
    assert (run.output, [step.name for step in run.tool_steps]) == ("one two", ["first", "second"])


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("event: error\ndata: Out of memory.\n\n", "Out of memory."),
        (events({"choices": [{"delta": {}, "finish_reason": "length"}]}), "cut off"),
    ],
)
def test_a_stream_that_ends_badly_is_a_failed_run(lake, ending, cause):
    [run] = asked_of(lake, lambda *_: f"data: Half\n\n{ending}")
    assert (run.status, run.output) == ("failed", "Half")
    assert cause in run.error


def test_tool_calls_that_are_streamed_in_pieces_are_joined(lake):
    def piece(index, **function):
        return chunk(tool_calls=[{"index": index, "function": function}])

    pieces = [piece(n, name="get_balance", arguments="") for n in (0, 1)]
    pieces += [piece(0, arguments='{"id"'), piece(1, arguments='{"id": 8}'), piece(0, arguments=": 7}")]
    [run] = asked_of(
        lake,
        lambda body, _: events(chunk(content="Done.")) if body["messages"][1:] else events(*pieces),
        **BALANCES,
    )
    assert (run.output, [step.input for step in run.tool_steps]) == ("Done.", [{"id": 7}, {"id": 8}])


def test_a_cookie_stays_in_the_conversation_that_got_it(lake):
    def answer(body, request):
        response = web.Response(text=request.cookies.get("seen", "") + body["input"])
        response.set_cookie("seen", response.text)
        return response

    runs = asked_of(lake, answer, [{"id": "1", "turns": ["a", "b"]}, {"id": "2", "turns": ["c", "d"]}])
    assert [run.output for run in runs] == ["ab", "cd"]


def test_a_busy_endpoint_is_left_alone_for_as_long_as_it_asks(lake):
    times = []

    def answer(*_):
        times.append(time.monotonic())
        return (
            web.Response(text="a") if times[1:] else web.Response(status=429, headers={"Retry-After": "1.5"})
        )

    assert asked_of(lake, answer)[0].output == "a"
    assert times[1] - times[0] >= 1.5


def test_a_redirect_names_the_new_address(lake):
    [run] = asked_of(lake, lambda *_: web.Response(status=307, headers={"Location": "/agent/"}))
    assert run.error == "The endpoint answered 307: It moved to /agent/"


def test_the_limit_on_a_reply_is_of_its_text_however_well_that_compresses(lake, monkeypatch):
    def answer(*_):
        response = web.Response(text="a" * 2 * 10**6)
        response.enable_compression()
        return response

    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 10**6)
    assert asked_of(lake, answer)[0].error == "The reply is over 1 MB."


@pytest.mark.parametrize(
    ("name", "path"),
    [("anthropic/claude-haiku-4-5", ""), ("openai/gpt-6-luna", "/v1"), ("openrouter/a/b", "/v1")],
)
def test_a_model_gets_its_signed_thinking_back_with_the_results_of_its_tools(lake, monkeypatch, name, path):
    """With tools and reasoning, litellm sends OpenAI's models to the Responses API."""
    details = {"reasoning_details": [{"type": "reasoning.encrypted", "data": SIGNATURE}]}

    def script(request):
        calls = [] if request["messages"][1:] else [("get_status", {})]
        return Reply(
            tool_calls=calls, extras=details, usage={"prompt_tokens": 1, "completion_tokens": 1, "cost": 1e-3}
        )

    monkeypatch.setenv(f"{name.partition('/')[0].upper()}_API_KEY", "test-key-1234567")
    with Provider() if "openrouter" in name else Protocols() as provider:
        provider.script = script
        params = {} if "openrouter" in name else {"reasoning_effort": "low"}
        thinker = {"model": name, "api_base": provider.origin + path, "params": params}
        [answer] = lake.run_campaign(campaign(thinker, tests=asking("a"), **STATUS)).answers()
    assert (answer.run.error, answer.run.output) == (None, "OK")
    assert answer.run.cost_usd > 0
    assert [SIGNATURE in str(body) for body in provider.requests or provider.bodies] == [False, True]


def test_tokens_that_a_stream_did_not_report_are_unknown(lake, provider):
    provider.script = lambda request: Reply(usage=None) if "easy" in str(request) else None
    report = lake.run_campaign(campaign(model(provider, model="openai/gpt-4o", stream=True)))
    counts = [(each.run.input_tokens, each.run.cost_usd) for each in report.answers()]
    assert counts == [(None, None), (1000, pytest.approx(0.0035))]


def test_a_reply_that_a_content_filter_stopped_says_so(lake, provider):
    provider.script = lambda _: Reply(finish_reason="content_filter")
    [answer] = lake.run_campaign(campaign(model(provider), tests=asking("a"))).answers()
    assert "content filter" in answer.run.error
