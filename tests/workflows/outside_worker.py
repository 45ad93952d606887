"""Another team's Temporal worker. It knows nothing of Tracewalk."""

import asyncio
import sys

from temporalio import activity
from temporalio.client import Client
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

tries = []


@activity.defn
async def score(order: dict) -> dict:
    return {"risk": order["total"] * 2}


@activity.defn
async def ping() -> None:
    pass


@activity.defn
async def size(text: str) -> int:
    return len(text)


@activity.defn
async def flaky() -> int:
    tries.append(None)
    if len(tries) % 2:
        raise ApplicationError("table ledger_7 is locked", b"\xff", type="Locked")
    return len(tries)


@activity.defn
async def stall() -> None:
    await asyncio.Event().wait()


@activity.defn
async def binary() -> bytes:
    return b"\xff\x00"


async def main(address, task_queue):
    activities = [score, ping, size, flaky, stall, binary]
    await Worker(await Client.connect(address), task_queue=task_queue, activities=activities).run()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
