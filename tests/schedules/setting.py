"""What the tests of schedules do again and again."""

from api.schedules import clock
from tests.waiting import until

RARELY = "0 0 29 2 *"
EACH_SECOND = "* * * * * *"
PATH = "/v1/schedules/nightly"


async def put(client, **settings):
    return await client.send("PUT", PATH, json={"flow": "example", "cron": RARELY} | settings)


async def schedule(client, **settings):
    reply = await put(client, **settings)
    assert reply.status in (200, 201), reply.body
    return reply.json


async def do(client, verb):
    reply = await client.send("POST", f"{PATH}/{verb}")
    assert reply.status == 200, reply.body
    return reply.json


async def firings(client):
    """Oldest first."""
    return (await client.get(f"{PATH}/firings"))["firings"][::-1]


async def firings_when(client, holds):
    async def probe():
        found = await firings(client)
        return holds(found) and found

    return await until(probe, "a change in the firings")


def outcomes(found):
    return [it.get("code") or it.get("status") or it["outcome"] for it in found]


def in_temporal(product):
    runs = product.services.runs
    return runs.client.get_schedule_handle(clock.temporal_id(runs, "nightly"))
