"""The shape of docker-compose.yml as plain processes: two `serve` and two `worker`."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack
from itertools import chain, count, cycle
from random import Random

from tests.faults.checker import discrepancies
from tests.faults.orders import Order
from tests.faults.shop import FLOWS, Shop
from tests.servers.api_client import ApiClient
from tests.servers.deployment import Deployment
from tests.waiting import until

CALLERS = 4


class Balancer:
    """Takes the servers in turn, whether or not they are up."""

    def __init__(self, clients):
        self._clients = cycle(clients)

    def __getattr__(self, name):
        return getattr(next(self._clients), name)


async def test_a_rolling_restart_fails_no_run(request, tmp_path, temporal_address, postgres_url):
    shop = Shop(Random(1))
    async with shop.serving() as url, AsyncExitStack() as stack:
        adapters = {"Backend": {"kind": "http", "base_url": url}}
        site = await Deployment.planned(tmp_path, temporal_address, postgres_url, adapters)
        await asyncio.gather(site.do("migrate"), site.do("audit", "rotate-key"))
        token = {
            "Authorization": f"Bearer {await site.do('keys', 'create', 'ci', '--role=author')}"
        }
        apis = [site.serve(), site.serve()]
        machines = [(server, site.worker()) for server in apis]
        await asyncio.gather(*map(stack.enter_async_context, chain(*machines)))
        api = Balancer([await stack.enter_async_context(ApiClient(it.url, token)) for it in apis])
        for name, definition in FLOWS.items():
            await api.publish(definition, name)
        rounds = request.config.getoption("--restart-rounds")
        orders = await place_while_restarting(api, machines * rounds)
        for order in orders:
            await order.look_up(api)
    print(f"\n{len(orders)} runs, {sum(it.resends > 0 for it in orders)} of them resent.")
    assert Counter(order.trace["status"] for order in orders) == {"ok": len(orders)}
    assert [fault for it in orders for fault in discrepancies(it, shop.arrivals[it.id])] == []
    assert any(order.resends for order in orders), "No restart met any load."


async def restart(process):
    process.terminate()
    assert await process.exit_code() == 0, process.output
    await process.start()


async def place_while_restarting(api, machines):
    orders, numbers, flows = [], count(), cycle(FLOWS)

    async def keep_ordering():
        while not restarts.done():
            orders.append(order := Order(f"o-{next(numbers)}", next(flows)))
            await order.place(api, "wait=30")
            await asyncio.sleep(0.2)  # Or the load would starve the process that is starting.

    async def more_orders(than):
        await until(lambda: len(orders) > than, "more load")

    async def restart_each():
        for processes in machines:
            await more_orders(len(orders) + CALLERS)
            await asyncio.gather(*map(restart, processes))

    async with asyncio.TaskGroup() as group:
        restarts = group.create_task(restart_each())
        for _ in range(CALLERS):
            group.create_task(keep_ordering())
    return orders
