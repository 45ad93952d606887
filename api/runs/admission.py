"""Keeps new runs from crowding out those that have been accepted.

Only a few starts go to Temporal at once, so they slow down when it does, and the work of open runs
keeps its share. The rest queue, and once the queue is full they are refused at the door. A body is
parsed only in its turn, since it then takes many times its size.

A run with many calls is far quicker to start than to finish, and would never fill the queue. So
starts are also refused while the workers are far behind.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from api.errors import ApiError
from dagdefs import limits
from workflows.diagnosis import count_waiting_tasks
from workflows.runs import RunNotFound, Runs, TemporalUnavailable

AT_ONCE = 16
QUEUE = 500
QUEUE_BYTES = 2 * limits.PAYLOAD_BYTES
TASKS_WAITING = 5_000

_ASK_EVERY_S = 1
_BELIEVED_FOR_S = 5


class Admission:
    def __init__(self, runs: Runs) -> None:
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._queued = 0
        self._bytes = 0
        self._workers = _Workers(runs)

    @asynccontextmanager
    async def turn(self, body_bytes: int) -> AsyncIterator[None]:
        is_full = self._queued >= QUEUE or self._bytes + body_bytes > QUEUE_BYTES
        if self._workers.are_behind() or is_full:
            message = "More runs are arriving than can be served. No run was started for this."
            raise ApiError(429, "overloaded", message)
        self._queued += 1
        self._bytes += body_bytes
        try:
            async with self._turns:
                yield
        finally:
            self._queued -= 1
            self._bytes -= body_bytes


class _Workers:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._behind_until = 0.0
        self._next_check = 0.0
        self._checking: asyncio.Task[None] | None = None

    def are_behind(self) -> bool:
        """As Temporal last said. No start waits for it to say again."""
        now = time.monotonic()
        if now >= self._next_check and (self._checking is None or self._checking.done()):
            self._next_check = now + _ASK_EVERY_S
            self._checking = asyncio.create_task(self._check())
        return now < self._behind_until

    async def _check(self) -> None:
        with contextlib.suppress(TemporalUnavailable, RunNotFound):
            is_behind = await count_waiting_tasks(self._runs) >= TASKS_WAITING
            self._behind_until = time.monotonic() + _BELIEVED_FOR_S if is_behind else 0
