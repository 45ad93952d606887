"""A copy of something small and remote, so that checking a credential costs no round trip."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Generic, TypeVar

T = TypeVar("T")


class Snapshot(Generic[T]):
    def __init__(
        self, load: Callable[[], Awaitable[Mapping[str, T]]], trusted_s: float, gap_s: float
    ) -> None:
        """It is used for `trusted_s` at the most, and loaded at most once in `gap_s`."""
        self._load = load
        self._trusted_s = trusted_s
        self._gap_s = gap_s
        self._entries: Mapping[str, T] = {}
        self._as_of = self._tried_at = -math.inf
        self._loading: asyncio.Task[None] | None = None

    async def find(self, name: str) -> T | None:
        """A name that is not in the copy may be new, so it is looked for in a later one."""
        asked_at = time.monotonic()
        if asked_at - self._as_of < self._trusted_s and name in self._entries:
            return self._entries[name]
        while self._as_of < asked_at:
            await self.refresh()
        return self._entries.get(name)

    async def refresh(self) -> None:
        """However many ask at once, it loads once."""
        if self._loading is None or self._loading.done():
            self._loading = asyncio.create_task(self._reload())
        await asyncio.shield(self._loading)

    async def _reload(self) -> None:
        await asyncio.sleep(max(0, self._tried_at + self._gap_s - time.monotonic()))
        self._tried_at = time.monotonic()
        self._entries = await self._load()
        self._as_of = self._tried_at
