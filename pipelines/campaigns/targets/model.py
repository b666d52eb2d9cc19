"""A model, called as judges are: with the same retries, limits, budget and record of spend."""

from pipelines.campaigns.config import Target
from pipelines.campaigns.targets import Ask, Conversation, Reply
from pipelines.campaigns.toolbox import TargetFailedError
from pipelines.models.caller import Caller
from pipelines.models.messages import Answer, CallFailedError, Request


def asking_model(target: Target, caller: Caller, is_streamed: bool) -> Ask:
    model = target.model_settings

    async def ask(conversation: Conversation) -> Reply:
        tools = conversation.toolbox.schemas or None
        messages = [each | conversation.thoughts.get(n, {}) for n, each in enumerate(conversation.messages)]
        request = Request(messages, tools=tools, is_streamed=is_streamed)
        try:
            answer = await caller.call(model, request, conversation.subject)
        except CallFailedError as error:
            raise TargetFailedError(str(error)) from error
        conversation.thoughts[len(messages)] = answer.thoughts
        return Reply(
            output=answer.text or answer.refusal,
            tool_calls=answer.tool_calls,
            reasoning=answer.reasoning,
            error=_error_of(answer),
            model=model.model,
            input_tokens=answer.input_tokens,
            output_tokens=answer.output_tokens,
            cost_usd=answer.cost_usd,
            duration_ms=answer.duration_ms,
            ttft_ms=answer.ttft_ms,
        )

    return ask


def _error_of(answer: Answer) -> str | None:
    if answer.finish_reason == "length":
        return "The reply was cut off at the token limit. Raise `max_tokens`."
    if answer.finish_reason == "content_filter" and not (answer.text or answer.refusal):
        return "The provider's content filter stopped the reply."
    return None
