"""In a module of their own, which keeps what the sandbox imports for each run small."""

import asyncio
from datetime import timedelta

from temporalio import workflow

with workflow.unsafe.imports_passed_through():
    from benchmarks.peers.temporal_activities import Backend


async def get(path: str) -> dict:
    timeout = timedelta(seconds=60)
    return await workflow.execute_activity_method(Backend.get, path, start_to_close_timeout=timeout)


@workflow.defn(name="gateway")
class Gateway:
    @workflow.run
    async def run(self, body: dict) -> dict:
        crm, orders, stock = await asyncio.gather(get("/crm"), get("/orders"), get("/stock"))
        perks = {"perks": await get("/perks")} if crm["tier"] == "premium" else {}
        return {**perks, "crm": crm, "orders": orders, "stock": stock}


@workflow.defn(name="chain")
class Chain:
    @workflow.run
    async def run(self, body: dict) -> dict:
        for n in range(10):
            body = await get(f"/c{n}")
        return body


@workflow.defn(name="fan-out")
class FanOut:
    @workflow.run
    async def run(self, body: dict) -> dict:
        results = await asyncio.gather(*(get(f"/c{n}") for n in range(50)))
        return {f"c{n}": result for n, result in enumerate(results)}
