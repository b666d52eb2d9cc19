"""The Agent Trajectory Interchange Format, which Harbor writes for every agent that it runs."""

from collections.abc import Iterator
from typing import Any

from pipelines.ingest.formats import Format, Reading, Record
from pipelines.ingest.reading.conversation import Conversation
from pipelines.ingest.reading.messages import Result, plain, read_message
from pipelines.ingest.reading.metadata import add_metadata
from pipelines.ingest.reading.times import milliseconds_between, to_time
from pipelines.ingest.reading.values import amount, count, dig, label, mapping, mappings, total


def _read(record: Record) -> Iterator[Reading]:
    conversation = Conversation()
    steps = mappings(record.get("steps"))
    times = [to_time(step.get("timestamp")) for step in steps]
    for step, at in zip(steps, times, strict=True):
        message = read_message(step | {"role": step.get("source"), "content": step.get("message")})
        message.results = tuple(
            Result(label(result.get("source_call_id")), "observation", plain(result["content"]))
            for result in mappings(dig(step, "observation", "results"))
            if result.get("content") is not None
        )
        conversation.add(message, at)

    def summed(metric: str) -> Any:
        whole = amount(dig(record, "final_metrics", f"total_{metric}"))
        return total(amount(dig(step, "metrics", metric)) for step in steps) if whole is None else whole

    agent = mapping(record.get("agent"))
    known = [at for at in times if at]
    models = (label(each.get("model_name")) for each in (agent, *steps))
    # Several trajectories may share a session, so it is no run id.
    run = conversation.to_run(
        agent=label(agent.get("name")) or "",
        version=label(agent.get("version")),
        session_id=label(record.get("session_id")),
        started_at=min(known, default=None),
        duration_ms=milliseconds_between(min(known), max(known)) if known else None,
        model=next(filter(None, models), None),
        input_tokens=count(summed("prompt_tokens")),
        output_tokens=count(summed("completion_tokens")),
        cost_usd=amount(summed("cost_usd")),
    )
    add_metadata(run, mapping(record.get("extra")))
    yield Reading(run)


ATIF = Format(
    name="atif",
    description="Agent Trajectory Interchange Format (Harbor, OpenHands, Terminus)",
    recognises=lambda record: str(record.get("schema_version")).startswith("ATIF-"),
    read=_read,
    rank=20,
)
