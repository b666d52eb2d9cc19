"""The trajectories of SWE-agent and mini-swe-agent. The answer is the patch that was submitted."""

from collections.abc import Iterator

from pipelines.ingest.formats import Format, Reading, Record
from pipelines.ingest.reading.conversation import Conversation
from pipelines.ingest.reading.exchanges import response_messages
from pipelines.ingest.reading.messages import Call, Message, Result, read_message
from pipelines.ingest.reading.metadata import add_metadata
from pipelines.ingest.reading.times import to_time
from pipelines.ingest.reading.transcripts import id_from_opening
from pipelines.ingest.reading.usage import tokens_in
from pipelines.ingest.reading.values import amount, count, dig, first, label, mapping, mappings, total


def _recognises(record: Record) -> bool:
    is_mini = str(record.get("trajectory_format")).startswith("mini-swe-agent")
    return is_mini or record.keys() >= {"trajectory", "history", "info"}


def _read(record: Record) -> Iterator[Reading]:
    info = mapping(record.get("info"))
    conversation = Conversation()
    messages = mappings(record.get("messages"))
    if "trajectory" in record:
        _add_actions(conversation, record)
        opening = next(iter(mappings(record["trajectory"])), {})
        started_at, clock = None, opening.get("execution_time")
    else:
        _add_messages(conversation, messages)
        opening = next((each for each in messages if dig(each, "extra", "timestamp")), {})
        started_at = to_time(clock := dig(opening, "extra", "timestamp"))
    tokens = [tokens_in(each.get("usage") or dig(each, "extra", "response", "usage")) for each in messages]
    conversation.forget_answer()
    stats = mapping(info.get("model_stats"))
    patch = (label(info.get("submission")) or "").strip() or None
    ending = label(info.get("exit_status"))
    has_failed = ending and not patch and not ending.lower().startswith("submitted")
    config = mapping(first(record, "replay_config") or info.get("config"))
    run = conversation.to_run(
        run_id=id_from_opening(clock, opening.get("observation") or opening.get("extra")) if clock else "",
        started_at=started_at,
        agent="swe-agent" if "trajectory" in record else "mini-swe-agent",
        status="failed" if has_failed else "completed" if ending or patch else "running",
        output=patch,
        error=ending if has_failed else None,
        model=label(dig(config, "agent", "model", "name") or dig(config, "model", "model_name")),
        version=label(first(info, "swe_agent_version", "mini_version")),
        # Zero is what a replay, or a model with no known price, leaves here.
        input_tokens=count(stats.get("tokens_sent")) or total(each[0] for each in tokens),
        output_tokens=count(stats.get("tokens_received")) or total(each[1] for each in tokens),
        cost_usd=amount(stats.get("instance_cost")) or None,
    )
    task = record.get("instance_id") or dig(config, "problem_statement", "id")
    add_metadata(run, {"instance_id": task, "exit_status": ending})
    yield Reading(run)


def _add_messages(conversation: Conversation, messages: list[Record]) -> None:
    """mini-swe-agent logs chat messages or Responses objects, with the commands that it found in `extra`."""
    for raw in messages:
        extra = mapping(raw.get("extra"))
        if raw.get("object") == "response":
            conversation.extend(response_messages(raw), "assistant")
        elif raw.get("role") != "exit":
            message = read_message(raw)
            if message.role == "user" and "returncode" in extra:
                message = Message("tool", results=(Result(None, None, message.text),))
            elif not message.calls:
                message.calls = tuple(Call(None, "bash", each) for each in mappings(extra.get("actions")))
            conversation.add(message)


def _add_actions(conversation: Conversation, record: Record) -> None:
    """Take the prompts from the history, and the rest from the trajectory, which the history repeats."""
    history = [message for message in mappings(record.get("history")) if not message.get("is_demo")]
    roles = [message.get("role") for message in history]
    conversation.extend(history[: roles.index("assistant")] if "assistant" in roles else history)
    for item in mappings(record.get("trajectory")):
        command = (label(item.get("action")) or "").strip()
        message = Message("assistant", label(item.get("thought")) or "")
        if command:
            message.calls = (Call(None, command.split(maxsplit=1)[0], {"command": command}),)
            message.results = (Result(None, None, item.get("observation")),)
        conversation.add(message)
        if command and (seconds := amount(item.get("execution_time"))) is not None:
            conversation.steps[-1].duration_ms = seconds * 1000


SWE_AGENT = Format(
    name="swe-agent",
    description="SWE-agent and mini-swe-agent trajectories",
    recognises=_recognises,
    read=_read,
    rank=20,
)
