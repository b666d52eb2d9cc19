"""tau-bench results: a task, a reward, and an OpenAI chat with a simulated user."""

from collections.abc import Iterator

from pipelines.ingest.formats import Format, Reading, Record
from pipelines.ingest.reading.conversation import Conversation
from pipelines.ingest.reading.messages import first_line
from pipelines.ingest.reading.values import dig, error_text, label, mapping, mappings, sequence

_END_OF_CHAT = "###STOP###"


def _read(record: Record) -> Iterator[Reading]:
    info = mapping(record.get("info"))
    conversation = Conversation()
    conversation.extend(sequence(record.get("traj")))
    if conversation.steps and str(conversation.steps[-1].input).strip() == _END_OF_CHAT:
        conversation.steps.pop()
    error = error_text(info.get("error"))
    run = conversation.to_run(error=error)
    run.status = "failed" if error else "completed"
    for step in run.tool_steps:
        if type(step.output) is str and step.output.startswith("Error"):
            step.error = first_line(step.output)
    run.context = {key: record[key] for key in ("task_id", "trial") if key in record}
    run.expected = _expected(mapping(info.get("task")))
    outcome = {"reward": record.get("reward"), "reward_info": dig(info, "reward_info", "info")}
    run.outcome = {key: value for key, value in outcome.items() if value is not None}
    yield Reading(run)


def _expected(task: Record) -> Record:
    actions = [action for action in mappings(task.get("actions")) if label(action.get("name"))]
    expected = {
        "tools": list(dict.fromkeys(action["name"] for action in actions)),
        "tool_calls": [{"name": action["name"], "args": mapping(action.get("kwargs"))} for action in actions],
        "strings": sequence(task.get("outputs")),
    }
    return {key: value for key, value in expected.items() if value}


TAU_BENCH = Format(
    name="tau-bench",
    description="tau-bench results",
    recognises=lambda record: "traj" in record and "task_id" in record,
    read=_read,
)
