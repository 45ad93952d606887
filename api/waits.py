"""Requests that wait on a run. A server that is stopping lets them go in good order."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Waits:
    def __init__(self) -> None:
        self._open: set[asyncio.Timeout] = set()
        self._last_moment: float | None = None

    @asynccontextmanager
    async def up_to(self, seconds: float | None) -> AsyncIterator[None]:
        """Raises TimeoutError after `seconds`, or sooner in a shutdown."""
        async with asyncio.timeout(seconds) as timeout:
            self._shorten(timeout)
            self._open.add(timeout)
            try:
                yield
            finally:
                self._open.remove(timeout)

    def end_within(self, seconds: float) -> None:
        self._last_moment = asyncio.get_running_loop().time() + seconds
        for timeout in self._open:
            self._shorten(timeout)

    def _shorten(self, timeout: asyncio.Timeout) -> None:
        if self._last_moment is not None and not timeout.expired():
            timeout.reschedule(min(self._last_moment, timeout.when() or self._last_moment))
