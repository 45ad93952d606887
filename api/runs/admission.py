"""Keeps new runs from crowding out those that have been accepted.

Only a few starts go to Temporal at once, so they slow down when it does, and the work of open runs
keeps its share. The rest queue, and once the queue is full they are refused at the door. A body is
parsed only in its turn, since it then takes many times its size.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from api.errors import ApiError
from dagdefs import limits

AT_ONCE = 16
QUEUE = 500
QUEUE_BYTES = 2 * limits.PAYLOAD_BYTES


class Admission:
    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._queued = 0
        self._bytes = 0

    @asynccontextmanager
    async def turn(self, body_bytes: int) -> AsyncIterator[None]:
        if self._queued >= QUEUE or self._bytes + body_bytes > QUEUE_BYTES:
            message = "More runs are arriving than can be started. No run was started for this."
            raise ApiError(429, "overloaded", message)
        self._queued += 1
        self._bytes += body_bytes
        try:
            async with self._turns:
                yield
        finally:
            self._queued -= 1
            self._bytes -= body_bytes
