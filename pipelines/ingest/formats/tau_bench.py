"""The results of tau-bench and tau2-bench: a task, a reward, and a chat with a simulated user."""

from collections.abc import Iterator
from typing import Any

from pipelines.ingest.formats import Format, Reading, Record
from pipelines.ingest.reading.conversation import Conversation
from pipelines.ingest.reading.marks import UNIT, Mark, add_marks
from pipelines.ingest.reading.messages import first_line
from pipelines.ingest.reading.metadata import add_metadata
from pipelines.ingest.reading.times import to_time
from pipelines.ingest.reading.usage import tokens_in
from pipelines.ingest.reading.values import amount, dig, error_text, label, mapping, mappings, sequence, total
from pipelines.run import Run

_END_OF_CHAT = "###STOP###"
_TAU2_STOPS = ("user_stop", "agent_stop")


def _recognises(record: Record) -> bool:
    return record.keys() >= {"traj", "task_id"} or record.keys() >= {"simulations", "tasks"}


def _read(record: Record) -> Iterator[Reading]:
    if "simulations" in record:
        yield from _read_tau2(record)
        return
    info = mapping(record.get("info"))
    run = _chat(sequence(record.get("traj")), record, error_text(info.get("error")))
    run.expected = _expected(mappings(dig(info, "task", "actions")), dig(info, "task", "outputs"))
    yield _rewarded(run, record.get("reward"), dig(info, "reward_info", "info"))


def _read_tau2(record: Record) -> Iterator[Reading]:
    tasks = {label(task.get("id")): task.get("evaluation_criteria") for task in mappings(record.get("tasks"))}
    for simulation in mappings(record["simulations"]):
        # The simulated user has tools too, and their calls are not the agent's.
        messages = [
            message | {"tool_calls": None} if message.get("role") == "user" else message
            for message in mappings(simulation.get("messages"))
            if message.get("requestor") != "user"
        ]
        ending = label(simulation.get("termination_reason"))
        run = _chat(messages, simulation, None if ending in _TAU2_STOPS else ending)
        run.run_id = label(simulation.get("id")) or ""
        run.agent = label(dig(record, "info", "environment_info", "domain_name")) or ""
        run.model = label(dig(record, "info", "agent_info", "llm"))
        run.started_at = to_time(simulation.get("start_time"))
        run.duration_ms = (seconds := amount(simulation.get("duration"))) and seconds * 1000
        run.cost_usd = amount(simulation.get("agent_cost")) or None
        tokens = [tokens_in(each.get("usage")) for each in messages if each.get("role") == "assistant"]
        run.input_tokens, run.output_tokens = (total(each[side] for each in tokens) for side in (0, 1))
        criteria = tasks.get(label(simulation.get("task_id")))
        actions = [each for each in mappings(dig(criteria, "actions")) if each.get("requestor") != "user"]
        run.expected = _expected(actions, dig(criteria, "communicate_info"))
        rewards = simulation.get("reward_info")
        yield _rewarded(run, dig(rewards, "reward"), dig(rewards, "reward_breakdown"))


def _chat(messages: list[Any], result: Record, error: str | None) -> Run:
    conversation = Conversation()
    conversation.extend(messages)
    if conversation.steps and conversation.steps[-1].input == _END_OF_CHAT:
        conversation.steps.pop()
    run = conversation.to_run(error=error)
    run.status = "failed" if error else "completed"
    for step in run.tool_steps:
        if type(step.output) is str and step.output.startswith("Error"):
            step.error = first_line(step.output)
    add_metadata(run, {key: result.get(key) for key in ("task_id", "trial")})
    return run


def _expected(actions: list[Record], strings: Any) -> Record:
    calls = [
        {"name": action["name"], "args": mapping(action.get("kwargs") or action.get("arguments"))}
        for action in actions
        if label(action.get("name"))
    ]
    expected = {
        "tools": list(dict.fromkeys(call["name"] for call in calls)),
        "tool_calls": calls,
        "strings": sequence(strings),
    }
    return {key: value for key, value in expected.items() if value}


def _rewarded(run: Run, reward: Any, details: Any) -> Reading:
    reading = Reading(run)
    if reward is not None:
        add_marks(reading, [Mark("reward", reward, "machine", scale=UNIT)], "tau-bench")
    if details is not None:
        run.outcome["reward_info"] = details
    return reading


TAU_BENCH = Format(
    name="tau-bench", description="tau-bench and tau2-bench results", recognises=_recognises, read=_read
)
