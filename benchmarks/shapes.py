"""Flows of unusual shapes, most with one caller: `python -m benchmarks.shapes`."""

import time

import uvloop

from benchmarks import flows
from benchmarks.load import CALLERS, load, median_ms, session
from benchmarks.stage import memory_mb, stage
from benchmarks.tables import print_table, spread

PATIENT = {"Prefer": "wait=900"}


async def run(servers, name):
    reply = await servers.api.call({"id": "c-1"}, name, headers=PATIENT)
    assert reply.status == 200, reply.body
    return reply.request_id


async def small_flows(servers):
    shapes = {
        "Empty": (flows.empty(), 200),
        "200 decisions and transforms": (flows.logic(200), 200),
        f"Uneven branches, longest path {flows.UNEVEN_PATH_MS} ms": (flows.uneven(), 9),
        "The same, express": (flows.uneven() | {"mode": "express"}, 9),
    }
    for label, (definition, times) in shapes.items():
        await servers.api.publish(definition, "shape")
        events = await servers.history_events(await run(servers, "shape"))
        median = await median_ms(lambda: run(servers, "shape"), times)
        yield {"": label, "p50 ms": median, "events": events}


async def near_the_ceiling(servers, rounds=5):
    """No flow can outrun an empty one. The fan-out is the chain's reads in one local activity."""
    shapes = {
        "Empty": flows.empty(),
        "Gateway": flows.gateway(),
        "Fan-out of 10": flows.fan_out(10),
        "Chain of 10": flows.chain(10),
    }
    rates = {label: [] for label in shapes}
    async with session() as http:
        for _ in range(rounds):
            for label, definition in shapes.items():
                await servers.api.publish(definition | {"mode": "express"})
                sample = await load(http, f"{servers.api.url}/v1/flows/example/runs", CALLERS, 3)
                rates[label].append(sample.runs / sample.seconds)
                await servers.archive_catches_up()
    return [{"": label, "runs/s": spread(values)} for label, values in rates.items()]


async def large_flow(servers, label, definition):
    await servers.api.publish(definition, "large")
    await servers.archive_catches_up()  # Or a small run would pay for the large one before it.
    began = time.perf_counter()
    request_id = await run(servers, "large")
    seconds = time.perf_counter() - began
    info = (await servers.client.get_workflow_handle(request_id).describe()).raw_info
    return {
        "": label,
        "calls": sum("adapter" in node for node in definition["nodes"]),
        "seconds": seconds,
        "events": info.history_length,
        "history MB": info.history_size_bytes / 1e6,
        "process MB": memory_mb(servers.tracewalk.pid),
    }


async def for_each(servers, items, mode):
    await servers.api.publish(flows.for_each(items) | {"mode": mode}, "list")
    await servers.archive_catches_up()
    began = time.perf_counter()
    request_id = await run(servers, "list")
    return {
        "": mode,
        "items": items,
        "seconds": time.perf_counter() - began,
        "the parent's events": await servers.history_events(request_id),
        "process MB": memory_mb(servers.tracewalk.pid),
    }


async def main():
    async with stage() as servers:
        sizes = [(items, mode) for mode in ("express", "standard") for items in (100, 10_000)]
        print_table("For-each", [await for_each(servers, *size) for size in sizes])
    async with stage() as servers:
        print_table("Small flows", [row async for row in small_flows(servers)])
        print_table(f"Express, with {CALLERS} callers", await near_the_ceiling(servers))
    async with stage() as servers:
        rows = [
            await large_flow(servers, f"{label}, {mode}", make(calls) | {"mode": mode})
            for label, make in (("Fan-out", flows.fan_out), ("Chain", flows.chain))
            for mode in ("express", "standard")
            for calls in (500, 5000)
        ]
        print_table("Many calls in one run", rows)


if __name__ == "__main__":
    uvloop.run(main())
