"""How many calls one model gets at once: more while it answers, fewer when it pushes back."""

import asyncio
import sys
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_UNTIL_FIRST_ANSWER = 3
_AFTER_QUICK_ANSWER = 16


class Gate:
    def __init__(self, most: int) -> None:
        self.limit = float(min(_UNTIL_FIRST_ANSWER, most))
        self.latest_answered_call = 0.0
        """When the latest call that got an answer was sent."""
        self._most = most
        self._inside = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        self._paused_until = self._cut_at = 0.0

    @asynccontextmanager
    async def turn(self, *, is_urgent: bool) -> AsyncIterator[None]:
        ticket: asyncio.Future[None] = asyncio.Future()
        (self._queue.appendleft if is_urgent else self._queue.append)(ticket)
        self._admit()
        try:
            await ticket
            yield
        finally:
            self._inside -= not ticket.cancelled()
            self._admit()

    @property
    def pause(self) -> float:
        return self._paused_until - time.monotonic()

    def answered(self, sent_at: float, share_of_timeout: float) -> None:
        """Triple the limit with each round of answers, and add one a round once it has been cut."""
        if not self.latest_answered_call and not self._cut_at and share_of_timeout < 1 / _AFTER_QUICK_ANSWER:
            self.limit = _AFTER_QUICK_ANSWER
        self.latest_answered_call = max(self.latest_answered_call, sent_at)
        if share_of_timeout > 1 / 2:  # A server that queues calls never says that it is busy.
            self.push_back(sent_at)
        elif share_of_timeout < 1 / 4 and self._queue:
            self.limit += 1 / self.limit if self._cut_at else 2
        self.limit = min(self.limit, self._most)
        self._admit()

    def lift(self) -> None:
        self.limit = sys.maxsize
        self._admit()

    def push_back(self, sent_at: float, pause: float = 0) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + pause)
        if sent_at > self._cut_at:  # Calls that were sent before the last cut say nothing new.
            self.limit, self._cut_at = max(self.limit / 2, 1), time.monotonic()

    def _admit(self) -> None:
        while self._queue and self._inside < int(self.limit):
            if not (ticket := self._queue.popleft()).done():
                self._inside += 1
                ticket.set_result(None)
