"""Runs the `call` activity as a worker would."""

import asyncio

import pytest
from temporalio.exceptions import ApplicationError
from temporalio.testing import ActivityEnvironment

from dagdefs.calls import Call, CallOrder, Effect


class Phone:
    """Calls the one adapter of a Caller."""

    def __init__(self, caller):
        self.caller = caller

    def start(self, args=None, *, environment=None, **fields):
        environment = environment or ActivityEnvironment()
        usual = {"node_id": "n", "adapter": "A", "effect": Effect.READ, "timeout_ms": 30_000}
        call = Call(args=args or {}, idempotency_key="key-1", **usual | fields)
        order = CallOrder(request_id="run-1", inline_bytes=1234, call=call)
        return asyncio.ensure_future(environment.run(self.caller.call, order))

    async def value(self, args=None, **fields):
        return (await self.start(args, **fields)).value

    async def failure(self, args=None, **fields):
        return await failure_of(self.start(args, **fields))


async def failure_of(running):
    with pytest.raises(ApplicationError) as raised:
        await running
    [report] = raised.value.details
    return report.failure


def verdict(failure):
    return failure.code, failure.delivery, failure.retryable


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)
