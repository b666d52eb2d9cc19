"""Puts one test to one target, here or on a cluster's worker."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from contextlib import AsyncExitStack
from functools import partial

from pipelines.campaigns.config import Target
from pipelines.campaigns.conversation import converse
from pipelines.campaigns.targets import Conversation
from pipelines.campaigns.targets.http import asking_endpoint, client_for
from pipelines.campaigns.targets.model import asking_model
from pipelines.campaigns.targets.python import asking_function
from pipelines.campaigns.test_sets import Test
from pipelines.models.caller import Caller
from pipelines.run import Run

Asker = Callable[[Test, Conversation], Awaitable[Run]]


async def open_target(
    target: Target, caller: Caller, cluster: Executor | None, stack: AsyncExitStack, wants_ttft: bool
) -> Asker:
    """Whatever can be known to be wrong with a target is raised here, before anything is sent."""
    if target.model:
        await caller.check(target.model_settings)
        is_streamed = wants_ttft if target.stream is None else target.stream
        await caller.warm_up(target.model_settings, is_streamed)
        return partial(converse, target, asking_model(target, caller, is_streamed))
    if cluster is None:
        return await _open_agent(target, stack)

    async def ask_there(test: Test, conversation: Conversation) -> Run:
        return await asyncio.wrap_future(cluster.submit(_ask_once, target, test, conversation))

    await asyncio.wrap_future(cluster.submit(_try_opening, target))
    return ask_there


async def _open_agent(target: Target, stack: AsyncExitStack) -> Asker:
    if target.http:
        client = await stack.enter_async_context(client_for(target))
        return partial(converse, target, asking_endpoint(target, client))
    return partial(converse, target, await asyncio.to_thread(asking_function, target))


def _ask_once(target: Target, test: Test, conversation: Conversation) -> Run:
    async def ask() -> Run:
        async with AsyncExitStack() as stack:
            return await (await _open_agent(target, stack))(test, conversation)

    return asyncio.run(ask())


def _try_opening(target: Target) -> None:
    (client_for if target.http else asking_function)(target)
