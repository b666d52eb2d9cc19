"""The Agent Trajectory Interchange Format, which Harbor writes for every agent that it runs."""

from collections.abc import Iterator
from typing import Any

from pipelines.ingest.formats import Format, Reading, Record
from pipelines.ingest.reading.conversation import Conversation
from pipelines.ingest.reading.messages import Result, plain, read_message
from pipelines.ingest.reading.metadata import add_metadata
from pipelines.ingest.reading.times import milliseconds_between, to_time
from pipelines.ingest.reading.transcripts import id_from_opening
from pipelines.ingest.reading.values import amount, count, dig, label, mapping, mappings, total


def _read(record: Record) -> Iterator[Reading]:
    conversation = Conversation()
    walked = list(_steps(record))
    steps = [step for step, _ in walked]
    times = [to_time(step.get("timestamp")) for step in steps]
    for (step, is_aside), at in zip(walked, times, strict=True):
        message = read_message(step | {"role": step.get("source"), "content": step.get("message")})
        message.results = tuple(
            Result(label(result.get("source_call_id")), "observation", plain(result["content"]))
            for result in mappings(dig(step, "observation", "results"))
            if result.get("content") is not None
        )
        conversation.add(message, at, is_aside=is_aside)

    def summed(metric: str) -> Any:
        whole = amount(dig(record, "final_metrics", f"total_{metric}"))
        return total(amount(dig(step, "metrics", metric)) for step in steps) if whole is None else whole

    agent = mapping(record.get("agent"))
    known = [at for at in times if at]
    models = (label(each.get("model_name")) for each in (agent, *steps))
    # Several trajectories may share a session, so it is no run id by itself.
    opening = next((step for step in steps if not step.get("is_copied_context")), {})
    names = record.get("session_id"), record.get("trajectory_id")
    has_id = any(names) and opening.get("timestamp")
    run = conversation.to_run(
        run_id=id_from_opening(*names, opening["timestamp"], opening.get("message")) if has_id else "",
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


def _steps(trajectory: Record, *, is_aside: bool = False) -> Iterator[tuple[Record, bool]]:
    """Give each step and whether it is a sub-agent's. Those follow the step that refers to them."""
    embedded = {
        label(each.get("trajectory_id")): each for each in mappings(trajectory.get("subagent_trajectories"))
    }
    for step in mappings(trajectory.get("steps")):
        yield step, is_aside
        for result in mappings(dig(step, "observation", "results")) if embedded else ():
            for reference in mappings(result.get("subagent_trajectory_ref")):
                yield from _steps(embedded.pop(label(reference.get("trajectory_id")), {}), is_aside=True)
    for unreferenced in embedded.values():
        yield from _steps(unreferenced, is_aside=True)


ATIF = Format(
    name="atif",
    description="Agent Trajectory Interchange Format (Harbor, OpenHands, Terminus)",
    recognises=lambda record: str(record.get("schema_version")).startswith("ATIF-"),
    read=_read,
    rank=20,
)
