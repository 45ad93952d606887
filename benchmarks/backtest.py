"""Times back-tests of gateway runs on PostgreSQL: `python -m benchmarks.backtest --runs 10000`."""

import argparse
import asyncio
import json
import statistics
import time

import uvloop

from api.audit.keys import KeyFile
from api.store.database import Database
from benchmarks.archive_seed import Original, seed
from benchmarks.stage import cpu_seconds, stage
from benchmarks.tables import print_table, spread
from tests.flows import decision, flow
from tracewalk.settings import Settings

AMOUNTS = range(1, 101)
REPEATS = 5


def gateway(threshold, *more, **settings):
    """Three parallel GETs, a decision, one more GET and a merge."""
    return flow(
        "req -> crm -> d.yes -> perks -> m -> res",
        "crm -> m",
        "req -> orders -> m",
        "req -> stock -> m",
        *more,
        d=decision("amount", "gt", threshold),
        settings=settings,
    )


DRAFTS = {
    "A threshold that 1% of runs cross": gateway(11),
    "A threshold that 90% of runs cross": gateway(100),
    "A new node, so that every run is simulated": gateway(10, "m -> m2"),
    "With `timeout_ms`, so that timing is replayed too": gateway(10, timeout_ms=60_000),
}


async def fill(on, size):
    await on.api.publish(gateway(10), "gateway")
    ids = [(await on.api.call({"amount": it}, "gateway")).request_id for it in AMOUNTS]
    await on.archive_catches_up()
    await on.api.get("/v1/audit/checkpoint")
    database = Database(on.postgres.url)
    originals = await database.read(lambda session: [Original(session, it) for it in ids])
    keys = KeyFile(on.folder / Settings().audit_key_file).read()
    copies = range(size - len(ids))
    await asyncio.to_thread(
        seed, database.engine, keys, lambda number: originals[number % len(ids)], copies, size
    )
    database.close()


async def backtest(api, draft, size):
    began = time.perf_counter()
    reply = await api.send("POST", "/v1/flows/gateway/backtest", json=draft, params={"limit": size})
    seconds = time.perf_counter() - began
    report = json.loads(reply.body.splitlines()[-1])
    assert (report["is_finished"], report["total"]) == (True, size), report
    return size / seconds, report


async def measure(on, name, draft, size):
    cpu = cpu_seconds(on.tracewalk.pid)
    results = [await backtest(on.api, draft, size) for _ in range(REPEATS)]
    cpu = cpu_seconds(on.tracewalk.pid) - cpu
    return {
        "Draft": name,
        **{it.capitalize(): results[-1][1][it] for it in ("same", "changed", "unknown")},
        "Runs a second": spread([rate for rate, _ in results]),
        "Server's CPU, µs a run": 1e6 * cpu / (REPEATS * size),
    }


async def live_ms(api, is_over):
    """The median time of real runs, one after another."""
    times = []
    while not is_over(times):
        began = time.perf_counter()
        await api.call({"amount": 50}, "live")
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


async def main(size):
    async with stage() as on:
        await fill(on, size)
        rows = [await measure(on, name, draft, size) for name, draft in DRAFTS.items()]
        print_table(f"A back-test of {size} archived gateway runs", rows)

        await on.api.publish(gateway(10), "live")
        alone = await live_ms(on.api, lambda times: len(times) == 50)
        running = asyncio.create_task(backtest(on.api, gateway(11), size))
        beside = await live_ms(on.api, lambda times: times and running.done())
        await running
        print_table("A live run, in ms", [{"Alone": alone, "During a back-test": beside}])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    uvloop.run(main(parser.parse_args().runs))
