"""DBOS on PostgreSQL, with async workflows and steps behind FastAPI.

python -m benchmarks.peers.dbos_app PORT BACKEND_URL DATABASE_URL
"""

import asyncio
import sys
from contextlib import asynccontextmanager

import aiohttp
import uvicorn
from dbos import DBOS
from fastapi import FastAPI


@DBOS.step()
async def get(path: str) -> dict:
    async with app.state.http.get(path, raise_for_status=True) as response:
        return await response.json()


@DBOS.workflow()
async def gateway(body: dict) -> dict:
    crm, orders, stock = await asyncio.gather(get("/crm"), get("/orders"), get("/stock"))
    perks = {"perks": await get("/perks")} if crm["tier"] == "premium" else {}
    return {**perks, "crm": crm, "orders": orders, "stock": stock}


@DBOS.workflow()
async def chain(body: dict) -> dict:
    for n in range(10):
        body = await get(f"/c{n}")
    return body


@DBOS.workflow()
async def fan_out(body: dict) -> dict:
    results = await asyncio.gather(*(get(f"/c{n}") for n in range(50)))
    return {f"c{n}": result for n, result in enumerate(results)}


@asynccontextmanager
async def lifespan(app):
    DBOS(config={"name": "peer", "system_database_url": sys.argv[3], "log_level": "WARNING"})
    DBOS.launch()
    async with aiohttp.ClientSession(sys.argv[2]) as app.state.http:
        yield


app = FastAPI(lifespan=lifespan)
WORKFLOWS = {"gateway": gateway, "chain": chain, "fan-out": fan_out}


@app.post("/{work}")
async def run(work: str, body: dict) -> dict:
    return await WORKFLOWS[work](body)


if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[1]), log_level="warning", timeout_keep_alive=600)
