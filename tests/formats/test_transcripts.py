import json
import sys
from datetime import UTC, datetime

import pytest

from tests.support.log_shapes import SHAPES, Chat, completion

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

CHAT = Chat("r1", "Where is 7?", "Shipped.", [("get_order", {"id": 7}, "shipped")])


def asks(name, call_id="c0"):
    return {
        "role": "assistant",
        "tool_calls": [{"id": call_id, "function": {"name": name, "arguments": "{}"}}],
    }


def test_a_repeated_call_id_pairs_a_result_with_the_nearest_call(read):
    result = {"role": "tool", "tool_call_id": "c0"}
    messages = [
        {"role": "user", "content": "Go."},
        asks("a"),
        asks("b"),
        result | {"content": "Error: no"},
        asks("c"),
    ]
    (run,) = read({"messages": messages})
    assert run["calls"] == [("a", {}, None), ("b", {}, "Error: no"), ("c", {}, None)]
    assert [step.get("error") for step in run["steps"]] == [None, "Error: no", None]


def test_a_picture_is_a_mark_and_thinking_is_no_part_of_the_answer(read):
    picture = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
    reply = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "A door."}]
    asked = {"role": "user", "content": [picture, {"type": "text", "text": "What?"}]}
    (run,) = read({"messages": [asked, {"role": "assistant", "content": reply}]})
    assert (run["input"], run["output"], run["steps"][0]["output"]) == ("[image]\nWhat?", "A door.", "Hm.")


def test_a_batch_s_failed_requests_are_failed_runs(read):
    done = {"status_code": 200, "body": completion({"role": "assistant", "content": "Yes."})}
    refused = {"status_code": 400, "body": {"error": {"message": "Too long."}}}
    overloaded = {"type": "errored", "error": {"type": "error", "error": {"message": "Overloaded."}}}
    runs = read(
        {"id": "b1", "custom_id": "1", "response": done, "error": None},
        {"id": "b2", "custom_id": "2", "response": refused, "error": None},
        {"custom_id": "3", "result": overloaded},
        {
            "custom_id": "4",
            "result": {"type": "succeeded", "message": SHAPES["anthropic-messages"](CHAT)[0]["response"]},
        },
    )
    assert {run["context"]["custom_id"]: (run["status"], run["output"] or run["error"]) for run in runs} == {
        "1": ("completed", "Yes."),
        "2": ("failed", "Too long."),
        "3": ("failed", "Overloaded."),
        "4": ("completed", "Shipped."),
    }


def test_a_tau_bench_task_gives_what_the_graders_expect(lake, read, tmp_path):
    task = {"actions": [{"name": "get_order", "kwargs": {"id": 8}}], "outputs": ["Shipped"]}
    (run,) = read(SHAPES["tau-bench"](CHAT)[0] | {"info": {"task": task}})
    graders = ["string_content", "tool_args", "tool_selection"]
    rule = {"name": "all", "agents": "*", "judges": graders, "sample_percent": 100}
    judges = [{"name": name, "builtin": name} for name in graders]
    (config := tmp_path / "judges.yaml").write_text(json.dumps({"judges": judges, "rules": [rule]}))
    lake.apply(config)
    lake.grade()
    scores = dict(lake.sql("select judge, score from verdicts").rows())
    assert scores == {"string_content": 1, "tool_args": 0, "tool_selection": 1, "tau-bench": 1}
    assert run["context"] == {"task_id": "r1", "trial": 0}


def test_a_tau2_user_s_own_tool_calls_are_not_the_agent_s(read):
    messages = [
        {"role": "user", "content": "No signal."},
        {"role": "assistant", "tool_calls": [{"id": "1", "name": "get_line", "arguments": {"id": 7}}]},
        {"role": "tool", "id": "1", "content": "active", "requestor": "assistant"},
        {"role": "user", "tool_calls": [{"id": "2", "name": "reboot", "arguments": {}}]},
        {"role": "tool", "id": "2", "content": "done", "requestor": "user"},
        {"role": "assistant", "content": "Fixed."},
    ]
    actions = [{"name": "get_line", "arguments": {"id": 7}}, {"name": "reboot", "requestor": "user"}]
    simulation = {"id": "s1", "task_id": "t", "messages": messages, "reward_info": {"reward": 1.0}}
    (run,) = read(
        {"tasks": [{"id": "t", "evaluation_criteria": {"actions": actions}}], "simulations": [simulation]}
    )
    assert (run["calls"], run["expected"]["tools"]) == ([("get_line", {"id": 7}, "active")], ["get_line"])


def test_a_claude_code_sub_agent_s_calls_count_but_its_words_are_not_the_answer(read):
    aside = SHAPES["claude-code"](
        Chat("aside", "Search.", "Found it.", [("Grep", {"q": "7"}, "a.py")], CHAT.at(9))
    )
    for line in aside:
        line.update(sessionId=CHAT.id, isSidechain=True)
        line["message"]["id"] = f"aside-{line['message'].get('id')}"
    read({"type": "summary", "summary": "Orders", "leafUuid": "x"}, *SHAPES["claude-code"](CHAT))
    (run,) = read(*aside)
    assert (run["input"], run["output"], run["input_tokens"]) == (CHAT.question, CHAT.answer, 600)
    assert [name for name, _, _ in run["calls"]] == ["get_order", "Grep"]


def test_a_claude_code_command_that_never_reached_the_model_is_not_the_input(read):
    typed = "<command-name>/review</command-name>\n<command-args>order 7</command-args>"
    lines = SHAPES["claude-code"](Chat("r1", typed, "Fine.", [], datetime.now(UTC)))
    local = ["<command-name>/clear</command-name>", "<local-command-stdout></local-command-stdout>"]
    before = [
        lines[0]
        | {"uuid": str(n), "timestamp": CHAT.at(n).isoformat(), "message": {"role": "user", "content": said}}
        for n, said in enumerate(local)
    ]
    (run,) = read(*before, *lines)
    assert (run["input"], run["status"]) == ("/review order 7", "running")


def test_a_redacted_litellm_call_keeps_its_cost_and_no_placeholder_or_key(read):
    hidden = {
        "messages": [{"role": "user", "content": "redacted-by-litellm"}],
        "response": {"text": "redacted-by-litellm"},
    }
    (run,) = read(SHAPES["litellm"](CHAT)[0] | hidden)
    assert (run["input"], run["output"], run["cost_usd"], run["context"]) == (None, None, 0.002, {})


@pytest.mark.parametrize(
    ("header", "compression"), [("header.json", "ZSTANDARD"), ("_journal/start.json", "DEFLATED")]
)
def test_an_inspect_archive_gives_a_run_for_each_epoch_even_while_it_is_written(
    lake, runs, tmp_path, header, compression
):
    (log,) = SHAPES["inspect"](CHAT)
    (sample,) = log.pop("samples")
    with zipfile.ZipFile(path := tmp_path / "a.eval", "w", getattr(zipfile, f"ZIP_{compression}")) as archive:
        archive.writestr(header, json.dumps(log))
        archive.writestr("summaries.json", json.dumps([sample]))
        for epoch in (1, 2):
            scored = sample | {"epoch": epoch, "target": "Shipped", "scores": {"f1": {"value": float("nan")}}}
            archive.writestr(f"samples/r1_epoch_{epoch}.json", json.dumps(scored))
    assert not lake.ingest(path).rejected
    assert [(run["context"]["epoch"], run["expected"]) for run in runs()] == [
        (n, {"answer": "Shipped"}) for n in (1, 2)
    ]
    assert lake.sql("from verdicts").is_empty()


def test_a_swe_agent_that_gave_up_is_a_failed_run_and_a_demonstration_is_not_its_task(read):
    (record,) = SHAPES["swe-agent"](CHAT)
    record["history"].insert(1, {"role": "user", "content": "Here is a demonstration.", "is_demo": True})
    mini = {"trajectory_format": "mini-swe-agent-1", "messages": CHAT.messages(), "info": record["info"]}
    runs = {run["agent"]: run for run in read(record | {"info": {"exit_status": "exit_cost"}}, mini)}
    assert [runs["swe-agent"][key] for key in ("input", "output", "error")] == [
        CHAT.question,
        None,
        "exit_cost",
    ]
    assert (runs["mini-swe-agent"]["output"], runs["mini-swe-agent"]["calls"]) == (CHAT.answer, CHAT.tools)


def test_replies_that_a_local_server_gave_the_same_id_stay_separate_runs(read):
    runs = read(*(completion({"role": "assistant", "content": said}, id="chatcmpl-42") for said in "AB"))
    assert sorted(run["output"] for run in runs) == ["A", "B"]


def test_a_damaged_inspect_archive_is_a_reject(lake, write, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.eval", "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps(SHAPES["inspect"](CHAT)))
    path.write_bytes(path.read_bytes()[:60] + b"\0" * 20 + path.read_bytes()[80:])
    done = lake.ingest(path, write(SHAPES["atif"](CHAT)))
    assert (done.added, done.rejected) == (1, 1)
    assert "damaged" in lake.sql("select reason from rejects").item()


def test_claude_code_s_notes_about_a_session_are_neither_runs_nor_rejects(read):
    notes = [
        {"type": "custom-title", "customTitle": "Orders", "sessionId": "s1"},
        {"type": "last-prompt", "lastPrompt": "Where is 7?", "sessionId": "s1"},
        {"type": "queue-operation", "operation": "enqueue", "content": "Go on", "sessionId": "s1"},
        {"type": "mode", "mode": "normal", "sessionId": "s1"},
    ]
    own = {"type": "chat-turn", "sessionId": "s2", "question": "Not a note?"}
    found = read(*notes, *SHAPES["claude-code"](Chat("r1", "Where is 7?", "Shipped.", [])), own)
    assert [run["input"] for run in found] == ["Where is 7?", "Not a note?"]


@pytest.mark.parametrize("layout", ["a list a line", "a list of lists", "a file each"])
def test_a_bare_list_of_messages_is_one_run(lake, runs, tmp_path, layout):
    chats = [
        [{"role": "user", "content": "One?"}, {"role": "assistant", "content": "Yes."}],
        [{"content": "Two?", "role": "user"}, {"content": "No.", "role": "assistant"}],
    ]
    texts = {
        "a list a line": ["\n".join(map(json.dumps, chats))],
        "a list of lists": [json.dumps(chats)],
        "a file each": [json.dumps(chat, indent=2) for chat in chats],
    }[layout]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.json").write_text(text)
    assert lake.ingest(tmp_path / "*.json").rejects == []
    assert sorted((run["input"], run["output"]) for run in runs()) == [("One?", "Yes."), ("Two?", "No.")]


def test_a_sentence_that_citations_cut_into_blocks_is_whole_again(read):
    blocks = [
        {"type": "compaction", "content": "Earlier turns.", "encrypted_content": "AAAA"},
        {"type": "text", "text": "It costs "},
        {"type": "text", "text": "40.00", "citations": [{"cited_text": "40.00"}]},
        {"type": "text", "text": "."},
    ]
    assert read({"messages": [{"role": "assistant", "content": blocks}]})[0]["output"] == "It costs 40.00."


def test_a_spoken_answer_is_its_transcript(read):
    (run,) = read(completion({"role": "assistant", "reasoning": "Hm.", "audio": {"transcript": "Yes."}}))
    assert (run["output"], run["steps"][0]["output"]) == ("Yes.", "Hm.")


def test_the_ai_sdk_s_tool_results_are_unwrapped_and_may_be_failures(read):
    result = {"type": "tool-result", "toolCallId": "c0", "output": {"type": "error-text", "value": "No."}}
    (run,) = read({"messages": [asks("a"), {"role": "tool", "content": [result]}]})
    assert (run["calls"], run["steps"][0]["error"]) == ([("a", {}, "No.")], "No.")


@pytest.mark.parametrize(("is_cached", "cost"), [(None, None), (True, 0)])
def test_litellm_s_cost_of_zero_is_unknown_unless_the_reply_was_cached(read, is_cached, cost):
    prices = {"model_map_value": {"input_cost_per_token": 0}}
    fields = {"response_cost": 0.0, "cache_hit": is_cached, "model_map_information": prices}
    assert read(SHAPES["litellm"](CHAT)[0] | fields)[0]["cost_usd"] == cost


def test_an_inspect_grader_s_tokens_are_not_those_of_a_solver_that_called_no_model(read):
    (log,) = SHAPES["inspect"](CHAT)
    del log["samples"][0]["events"][1:3]
    assert read(log)[0]["input_tokens"] is None


def test_a_tau2_simulation_that_neither_side_stopped_has_failed(read):
    simulation = {"id": "s", "messages": CHAT.messages(), "termination_reason": "context_window_exceeded"}
    assert read({"tasks": [], "simulations": [simulation]})[0]["status"] == "failed"


def test_a_mini_swe_agent_that_is_saved_after_each_step_is_one_run(read):
    extra = {"actions": [{"command": "ls"}], "timestamp": CHAT.start.timestamp()}
    extra["response"] = {"usage": {"prompt_tokens": 100, "completion_tokens": 10}}
    call = {"type": "function_call", "call_id": "c", "name": "bash", "arguments": '{"command": "pwd"}'}
    messages = [
        {"role": "user", "content": "Fix it."},
        {"role": "assistant", "content": "Look first.", "extra": extra},
        {"role": "user", "content": "a.py", "extra": {"returncode": 0}},
        {"object": "response", "output": [call], "usage": {"input_tokens": 200, "output_tokens": 20}},
        {"type": "function_call_output", "call_id": "c", "output": "/app"},
    ]
    saved = {"trajectory_format": "mini-swe-agent-1.1", "info": {"exit_status": "", "submission": ""}}
    assert read(saved | {"messages": messages[:3]})[0]["status"] == "running"
    (run,) = read(saved | {"messages": messages, "info": {"exit_status": "Submitted", "submission": "diff"}})
    assert (run["status"], run["started_at"], run["input_tokens"]) == ("completed", CHAT.start, 300)
    assert run["calls"] == [("bash", {"command": "ls"}, "a.py"), ("bash", {"command": "pwd"}, "/app")]


def test_an_atif_trajectory_that_grew_is_one_run_with_its_embedded_sub_agent(read):
    (whole,) = SHAPES["atif"](CHAT)
    (aside,) = SHAPES["atif"](Chat("a", "Search.", "Found it.", [("grep", {"q": "7"}, "a.py")]))
    read(whole | {"steps": whole["steps"][:2]})
    whole["steps"][1]["observation"]["results"][0]["subagent_trajectory_ref"] = [{"trajectory_id": "a"}]
    (run,) = read(whole | {"subagent_trajectories": [aside | {"trajectory_id": "a"}]})
    assert (run["output"], run["input_tokens"]) == (CHAT.answer, 600)
    assert run["calls"] == [*CHAT.tools, ("grep", {"q": "7"}, "a.py")]
