"""Full load for a long time, then more than can be served: `python -m benchmarks.soak`."""

import argparse
import asyncio
import statistics
import time
from collections import defaultdict

import uvloop

from benchmarks import flows
from benchmarks.load import BODY, CALLERS, load, session
from benchmarks.stage import memory_mb, stage
from benchmarks.tables import print_table
from tests.waiting import until


async def soak(servers, http, url, minutes):
    """Any error ends it."""
    answered = 0
    for minute in range(1, minutes + 1):
        sample = await load(http, url, CALLERS, 60)
        answered += sample.runs
        yield {
            "minute": minute,
            "runs/s": sample.runs / sample.seconds,
            "p99 ms": sample.percentile(99),
            "runs not yet archived": answered - await servers.archived_runs(),
            "MB": memory_mb(servers.tracewalk.pid),
        }


async def overload(servers, http, url, rate, seconds):
    """Sends at a fixed rate, whatever comes back."""
    replies = defaultdict(list)

    async def send():
        began = time.perf_counter()
        async with http.post(url, json=BODY) as response:
            await response.read()
        assert response.status < 400 or "Retry-After" in response.headers, response.status
        replies[response.status].append((time.perf_counter() - began) * 1000)

    began = time.perf_counter()
    async with asyncio.TaskGroup() as sending:
        for n in range(rate * seconds):
            await asyncio.sleep(began + n / rate - time.perf_counter())
            sending.create_task(send())

    async def all_have_succeeded():
        return (await servers.client.count_workflows("ExecutionStatus != 'Completed'")).count == 0

    await until(all_have_succeeded, "every accepted run to succeed")
    return [
        {"status": status, "count": len(ms), "p50 ms": statistics.median(ms), "slowest ms": max(ms)}
        for status, ms in sorted(replies.items())
    ]


async def main(options):
    async with stage() as servers, session() as http:
        await servers.api.publish(flows.gateway() | {"mode": options.mode})
        url = f"{servers.api.url}/v1/flows/example/runs"
        if options.minutes:
            print_table(
                "Full load", [row async for row in soak(servers, http, url, options.minutes)]
            )
        rows = await overload(servers, http, url, options.rate, 20)
        print_table(f"{options.rate} requests a second for 20 s", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--mode", choices=["express", "standard"], default="express")
    parser.add_argument("--rate", type=int, default=400, help="of the overload")
    uvloop.run(main(parser.parse_args()))
