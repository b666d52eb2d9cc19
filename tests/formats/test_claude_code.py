"""What Claude Code 2.1 writes beside a conversation's own lines."""

import pytest

from tests.support.log_shapes import SHAPES, Chat

CHAT = Chat("r1", "Where is 7?", "Shipped.", [("get_order", {"id": 7}, "shipped")])
LINES = SHAPES["claude-code"](CHAT)


def usage(output_tokens):
    return {"haiku": {"inputTokens": 100, "cacheReadInputTokens": 300, "outputTokens": output_tokens}}


def totals(output_tokens):
    return {"type": "cost-state", "sessionId": "r1", "totalCostUSD": 0.5, "modelUsage": usage(output_tokens)}


def test_recorded_requests_and_a_sub_agent_s_description_are_no_part_of_a_run(read):
    steps = read(*LINES)[0]["steps"]
    (run,) = read(
        {"agentType": "general-purpose", "description": "Find it"},
        {"type": "api-request-blob", "sessionId": "r1", "hash": "5f", "message": LINES[0]["message"]},
        LINES[-1] | {"uuid": "x", "isSidechain": True, "agentId": "model-calls"},
    )
    assert run["steps"] == steps


@pytest.mark.parametrize(("output_tokens", "used"), [(40, (400, 40, 0.5)), (10, (300, 30, None))])
def test_a_session_s_totals_count_unless_it_has_gone_on_since(read, output_tokens, used):
    (run,) = read(*LINES, totals(output_tokens))
    assert (run["input_tokens"], run["output_tokens"], run["cost_usd"]) == used


@pytest.mark.parametrize("mark", [{"requestSessionId": "r0"}, {"forkedFrom": {"sessionId": "r0"}}])
def test_a_fork_does_not_pay_again_for_the_lines_that_it_copied(read, mark):
    (run,) = read(*(line | mark for line in LINES[:-1]), LINES[-1], totals(40))
    assert (run["input_tokens"], run["cost_usd"]) == (200, None)


def test_what_the_editor_or_a_hook_says_is_not_the_input(read):
    said = ["<ide_opened_file>a.py</ide_opened_file>", "<session-start-hook>Ready.</session-start-hook>"]
    early = LINES[0] | {"timestamp": CHAT.at(-1).isoformat()}
    before = [early | {"uuid": text, "message": {"role": "user", "content": text}} for text in said]
    assert read(*before, *LINES)[0]["input"] == CHAT.question


def test_stream_json_output_is_a_run_with_its_cost(read):
    about = {"session_id": "r1", "uuid": "x"}
    streamed = [
        about
        | {key: line[key] for key in ("type", "uuid", "message")}
        | {"timestamp": CHAT.at(n).isoformat()}
        for n, line in enumerate(LINES[1:])
    ]
    (run,) = read(
        about | {"type": "system", "subtype": "task_started", "prompt": "Search."},
        *streamed,
        about | {"type": "result", "subtype": "success", "total_cost_usd": 0.5, "modelUsage": usage(40)},
    )
    assert (run["output"], run["calls"], run["cost_usd"]) == (CHAT.answer, CHAT.tools, 0.5)


def test_a_transcript_with_fields_like_claude_code_s_is_still_read(read):
    (run,) = read({"type": "chat-log", "sessionId": "s", "agentType": "help", "messages": CHAT.messages()})
    assert run["output"] == CHAT.answer
