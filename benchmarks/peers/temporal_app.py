"""Hand-written Temporal on the SDK's defaults, with FastAPI and the worker in one process.

python -m benchmarks.peers.temporal_app PORT BACKEND_URL TEMPORAL_ADDRESS
"""

import sys
import uuid
from contextlib import asynccontextmanager

import aiohttp
import uvicorn
from fastapi import FastAPI, Response
from temporalio.client import Client
from temporalio.worker import Worker

from benchmarks.peers.temporal_activities import Backend
from benchmarks.peers.temporal_workflows import Chain, FanOut, Gateway

TASK_QUEUE = "hand-written"


@asynccontextmanager
async def lifespan(app):
    app.state.client = client = await Client.connect(sys.argv[3])
    async with aiohttp.ClientSession(sys.argv[2]) as http:
        workflows, activities = [Gateway, Chain, FanOut], [Backend(http).get]
        async with Worker(
            client, task_queue=TASK_QUEUE, workflows=workflows, activities=activities
        ):
            yield


app = FastAPI(lifespan=lifespan)


@app.post("/{work}")
async def run(work: str, body: dict, response: Response) -> dict:
    response.headers["X-Request-Id"] = run_id = str(uuid.uuid4())
    return await app.state.client.execute_workflow(work, body, id=run_id, task_queue=TASK_QUEUE)


if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[1]), log_level="warning", timeout_keep_alive=600)
