"""Takes a target through one test: its turns, and the loop of tool calls within each."""

import asyncio
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, TypeVar

from pipelines.campaigns.config import Target
from pipelines.campaigns.targets import Ask, Conversation, Reply
from pipelines.campaigns.test_sets import Test, TestSet
from pipelines.campaigns.toolbox import TargetFailedError
from pipelines.grading.graders.reading.values import parsed
from pipelines.models.masking import mask_own_keys
from pipelines.models.messages import Answer
from pipelines.run import Run, Step, as_text

ARM = "campaign"
N = TypeVar("N", int, float)


def context_of(test: Test, test_set: TestSet) -> dict[str, Any]:
    return ({"now": test_set.now} if test_set.now else {}) | test.context


def system_prompt(target: Target, context: dict[str, Any]) -> str:
    now = f"The time now is {context['now']}." if "now" in context else None
    return "\n\n".join(filter(None, [target.system_prompt, now]))


async def converse(target: Target, ask: Ask, test: Test, conversation: Conversation) -> Run:
    """Give the run. If the target fails, it is a failed run with the steps up to there."""
    subject, steps = conversation.subject, conversation.toolbox.steps
    run = Run(
        run_id=subject.run_id,
        agent=target.name,
        arm=ARM,
        campaign_id=subject.campaign_id,
        pair_id=test.id,
        started_at=datetime.now(UTC),
        input=test.requests[0],
        context=conversation.context,
        expected=test.expected.stated(),
    )
    if instructions := system_prompt(target, conversation.context):
        conversation.messages.append({"role": "system", "content": instructions})
        steps.append(Step("other", "system", instructions))
    replies: list[Reply] = []
    try:
        for number, request in enumerate(test.requests):
            if number:
                steps += [Step("llm", "assistant", output=replies[-1].output), Step("other", "user", request)]
            conversation.messages.append({"role": "user", "content": request})
            await _take_turn(ask, conversation, replies)
    except TimeoutError:
        run.status, run.error = "failed", f"Timed out: no reply in {target.timeout:g} seconds."
    except TargetFailedError as error:
        run.status, run.error = "failed", mask_own_keys(str(error))
    run.steps = list(steps)
    if replies:
        _summarise(run, replies)
    return run


async def _take_turn(ask: Ask, conversation: Conversation, replies: list[Reply]) -> None:
    toolbox = conversation.toolbox
    toolbox.calls_this_turn = 0
    while True:
        replies.append(reply := await ask(conversation))
        if reply.reasoning:
            toolbox.steps.append(Step("other", "reasoning", output=reply.reasoning))
        toolbox.steps += reply.steps
        toolbox.check_limit()
        if reply.error:
            raise TargetFailedError(reply.error)
        conversation.messages.append(Answer(as_text(reply.output), tool_calls=reply.tool_calls).as_message())
        if not reply.tool_calls:
            if not as_text(reply.output).strip():
                raise TargetFailedError("The reply was empty.")
            return
        if reply.output:
            toolbox.steps.append(Step("llm", "assistant", output=reply.output))
        for call in reply.tool_calls:
            step = await asyncio.to_thread(toolbox.answer, call.name, parsed(call.arguments or "{}"))
            content = f"Error: {step.error}" if step.error else as_text(step.output)
            conversation.messages.append({"role": "tool", "tool_call_id": call.id, "content": content})


def _summarise(run: Run, replies: list[Reply]) -> None:
    last = replies[-1]
    run.output = last.output if last.error or not run.error else None
    run.model, run.version = last.model, last.version
    run.ttft_ms = replies[0].ttft_ms
    # The sum of the replies' own times leaves out the test set's tools, and any wait for a free slot.
    run.duration_ms = sum(reply.duration_ms for reply in replies)
    run.input_tokens = _total(reply.input_tokens for reply in replies)
    run.output_tokens = _total(reply.output_tokens for reply in replies)
    run.cost_usd = _total(reply.cost_usd for reply in replies)


def _total(parts: Iterable[N | None]) -> N | None:
    """A total with an unknown part is unknown."""
    listed = list(parts)
    known = [part for part in listed if part is not None]
    return sum(known) if len(known) == len(listed) else None
