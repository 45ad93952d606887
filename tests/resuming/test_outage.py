"""A credential expires in the night. `make outage-test` tells this with 500 orders."""

import asyncio
import functools
import re
import time
from collections import Counter

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.resuming.incident import CHECKOUT
from tests.servers.processes import Dev, Server, tracewalk, write_json
from tests.waiting import PATIENCE_S


class Shop:
    """It ignores idempotency keys, so a call that is sent twice acts twice."""

    def __init__(self):
        self.charges, self.parcels = Counter(), Counter()

    async def charge(self, request):
        self.charges[(await request.json())["order"]] += 1
        return web.json_response({})

    async def ship(self, request):
        if request.headers["Authorization"] != "Bearer rotated":
            raise web.HTTPUnauthorized
        self.parcels[(await request.json())["order"]] += 1
        return web.json_response({})


@pytest.fixture
async def shop():
    shop, app = Shop(), web.Application()
    app.add_routes([web.post("/charge", shop.charge), web.post("/ship", shop.ship)])
    async with TestServer(app) as server:
        shop.url = f"http://127.0.0.1:{server.port}"
        yield shop


async def place_orders(api, count):
    orders = iter(range(count))

    async def customer():
        for order in orders:
            assert (await api.call({"order": order}, "checkout")).json["code"] == "http_401"

    await asyncio.gather(*(customer() for _ in range(8)))


async def test_one_command_finishes_the_runs_of_an_outage_and_charges_nobody_twice(
    temporal_address, tmp_path, shop, request
):
    count = request.config.getoption("--outage-runs")
    headers = {"Authorization": "Bearer ${SHOP_TOKEN}"}
    adapters = {"Backend": {"kind": "http", "base_url": shop.url, "headers": headers}}
    env = {
        "TRACEWALK_TEMPORAL_ADDRESS": temporal_address,
        "TRACEWALK_TASK_QUEUE": "outage",
        "TRACEWALK_ADAPTERS": write_json(tmp_path / "adapters.json", adapters),
    }
    async with Dev(tmp_path, "--no-worker", env=env) as server:
        command = functools.partial(tracewalk, env={"TRACEWALK_URL": server.url})
        async with Server(tmp_path, "worker", env=env | {"SHOP_TOKEN": "expired"}) as worker:
            await server.api.publish(CHECKOUT, "checkout")
            await place_orders(server.api, count)
            seen = (await command("runs", "--failures")).stdout
            assert re.search(rf"^{count} +failed +checkout v1 +ship +http_401 ", seen, re.MULTILINE)
            worker.terminate()
            await worker.exit_code()

        async with Server(tmp_path, "worker", env=env | {"SHOP_TOKEN": "rotated"}):
            filters = (
                "--flow=checkout",
                "--failed-node=ship",
                "--error-code=http_401",
                "--since=1h",
            )
            began = time.monotonic()
            resumed = await command("resume", *filters, "--rate=50", timeout=PATIENCE_S + count)
            print(f"\n{seen}{resumed.stdout}That took {time.monotonic() - began:.1f} s.")
            assert resumed.returncode == 0, resumed.stderr
            assert resumed.stdout == f"{count} of {count} resumed: {count} ok\n"
            assert (await command("resume", *filters)).stdout == "0 of 0 resumed\n"
            assert (await command("runs", "--failures")).stdout == ""

    assert shop.charges == shop.parcels == Counter(range(count))
