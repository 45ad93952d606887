"""Asks Temporal about many runs, a few at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_AT_ONCE = 16


async def gather_each(work: Callable[[T], Awaitable[R]], items: Iterable[T]) -> list[R]:
    """The first failure cancels the rest."""
    turns = asyncio.Semaphore(_AT_ONCE)

    async def in_turn(item: T) -> R:
        async with turns:
            return await work(item)

    tasks = [asyncio.create_task(in_turn(item)) for item in items]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
