"""An order flow whose last call is refused, and what an operator does about it."""

import asyncio

from tests.flows import flow, post
from tests.servers.backend import Answer
from tests.waiting import until

_ORDER = {"body": {"order": "{{ request.body.order }}"}}
CHECKOUT = flow("req -> charge -> ship -> res", charge=post(args=_ORDER), ship=post(args=_ORDER))


async def failed_orders(product, backend, count=1, definition=CHECKOUT, **body):
    """Gives their request ids. The backend is mended afterwards."""
    await product.publish(definition)
    backend.script("ship", Answer(status=401))
    replies = await asyncio.gather(*(product.call({"order": n} | body) for n in range(count)))
    assert {reply.status for reply in replies} == {502}
    backend.script("ship", Answer())
    return [reply.request_id for reply in replies]


async def resume(product, request_id, **order):
    return await product.send("POST", f"/v1/runs/{request_id}/resume", json=order)


async def finished(product, request_id, **order):
    """Resumes a run, and gives the new one's trace once it has ended."""
    reply = await resume(product, request_id, **order)
    assert reply.status == 202, reply.body
    return await product.ended(reply.json["request_id"])


async def begin_job(product, filter=None, **order):
    body = {"filter": {"flow": "example", **(filter or {})}, **order}
    reply = await product.send("POST", "/v1/resumes", json=body)
    assert reply.status == 202, reply.body
    return reply.json["id"]


async def job_when(product, job_id, holds):
    async def probe():
        job = await product.get(f"/v1/resumes/{job_id}")
        return holds(job) and job

    return await until(probe, "the job to get on")


async def job_end(product, job_id):
    return await job_when(
        product, job_id, lambda it: not (it["waiting"] or "running" in it["outcomes"])
    )


async def groups(product, **filters):
    return (await product.get("/v1/triage/failures", **filters))["groups"]
