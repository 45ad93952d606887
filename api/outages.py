"""Tells a server that is slow from one that is down, so that an outage is reported promptly."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

T = TypeVar("T")

_PATIENCE_S = 1


class Watchdog:
    def __init__(self, is_up: Callable[[], Awaitable[bool]], outage: type[Exception]) -> None:
        self._is_up = is_up
        self._outage = outage
        self._probe: asyncio.Future[bool] | None = None

    async def watch(self, work: Awaitable[T]) -> T:
        """`work` may take any time, for as long as its server is up."""
        task = asyncio.ensure_future(work)
        try:
            await asyncio.wait([task], timeout=_PATIENCE_S)
            while not task.done():
                probe = self._shared_probe()
                either: list[asyncio.Future[Any]] = [task, probe]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                if not task.done() and not probe.result():
                    raise self._outage("it does not answer")
                await asyncio.wait([task], timeout=_PATIENCE_S)
            return task.result()
        finally:
            task.cancel()

    def _shared_probe(self) -> asyncio.Future[bool]:
        """One at a time, since a server that is merely busy has enough to do."""
        if self._probe is None or self._probe.done():
            self._probe = asyncio.ensure_future(self._is_up())
        return self._probe
