"""A run as a conversation."""

from typing import NamedTuple

from pipelines.grading.findings import NotApplicable
from pipelines.run import Run, Step, as_text


class Turn(NamedTuple):
    request: str
    calls: list[Step]


def calls_of(run: Run) -> list[Step]:
    """Give the steps that fetched or did something: tool calls and searches."""
    return [step for step in run.steps if step.kind in ("tool", "retrieval")]


def turns_of(run: Run) -> list[Turn]:
    turns = [Turn(as_text(run.input), [])]
    for step in run.steps:
        if step.kind == "other" and step.name == "user":
            turns.append(Turn(as_text(step.input), []))
        elif step.kind in ("tool", "retrieval"):
            turns[-1].calls.append(step)
    return turns


def earlier_replies(run: Run) -> list[str]:
    """Give what the agent said last before each later turn of the user."""
    replies, said = [], ""
    for step in run.steps:
        if step.kind == "llm":
            said = as_text(step.output) or said
        elif said and step.kind == "other" and step.name == "user":
            replies.append(said)
            said = ""
    return replies


def told_to(run: Run) -> list[str]:
    """Give all that the agent was told other than by its tools."""
    told = ("system", "user", "history")
    prompts = [step.input for step in run.steps if step.kind == "other" and step.name in told]
    return [as_text(value) for value in (run.input, *prompts)]


def skip_without_answer(run: Run) -> NotApplicable | None:
    return None if as_text(run.output).strip() else NotApplicable("The run gave no answer.")
