"""An adapter's limits on one worker: concurrency, rate and circuit breaker."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from activities.adapter import AdapterConfig
from activities.breaker import Breaker
from dagdefs.calls import CallError, Delivery


class Gate:
    """Gives calls their turns, first come first served."""

    def __init__(self, config: AdapterConfig) -> None:
        self._wait_ms = config.wait_ms
        self._slots = asyncio.Semaphore(config.concurrency) if config.concurrency else None
        self._pace = _Pace(config.rate_per_second) if config.rate_per_second else None
        self._breaker = Breaker(config.circuit_breaker) if config.circuit_breaker else None
        self.is_unlimited = not (self._slots or self._pace or self._breaker)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            if self._breaker:
                self._breaker.refuse_if_open()
            await self._wait(held)
            if self._breaker:
                held.enter_context(self._breaker.watch())
            yield

    async def _wait(self, held: AsyncExitStack) -> None:
        try:
            async with asyncio.timeout(self._wait_ms / 1000):
                if self._slots:
                    await held.enter_async_context(self._slots)
                if self._pace:  # Last, or calls that queued for a slot could leave in a burst.
                    await self._pace.wait()
        except TimeoutError:
            message = f"The call had no turn at its adapter within {self._wait_ms} ms."
            raise CallError("adapter_busy", message, Delivery.REFUSED, retryable=True) from None


class _Pace:
    _CATCH_UP_SECONDS = 0.005  # Timers fire late, which would otherwise cap the rate.

    def __init__(self, per_second: float) -> None:
        self._interval = 1 / per_second
        self._next = 0.0
        self._queue = asyncio.Lock()

    async def wait(self) -> None:
        async with self._queue:
            if (delay := self._next - time.monotonic()) > 0:
                await asyncio.sleep(delay)
            since = max(self._next, time.monotonic() - self._CATCH_UP_SECONDS)
            self._next = since + self._interval
