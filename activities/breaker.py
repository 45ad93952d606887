"""A circuit breaker: a backend that keeps failing is left alone for a while."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from activities.adapter import BreakerConfig
from dagdefs.calls import CallError, Delivery


class Breaker:
    def __init__(self, config: BreakerConfig) -> None:
        self._config = config
        self._failures = 0
        self._open_until = 0.0

    def refuse_if_open(self) -> None:
        if time.monotonic() < self._open_until:
            message = f"The adapter's circuit is open after {self._failures} failures in a row."
            raise CallError("circuit_open", message, Delivery.REFUSED)

    @contextmanager
    def watch(self) -> Iterator[None]:
        """Count one call. The first after a pause is a trial: the rest are refused meanwhile."""
        self.refuse_if_open()
        self._count(self._failures)
        try:
            yield
        except CallError as error:
            # A 404 or a broken constraint comes from a backend that is working.
            self._count(self._failures + 1 if error.failure.retryable else 0)
            raise
        self._count(0)

    def _count(self, failures: int) -> None:
        self._failures = failures
        tripped = failures >= self._config.failures
        self._open_until = time.monotonic() + self._config.open_ms / 1000 if tripped else 0.0
