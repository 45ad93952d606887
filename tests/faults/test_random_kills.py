"""Kills Temporal, the API and the worker under load. `make fault-test` does it at full size.

The seed fixes the flows, the victims and the pauses. Where each kill lands is up to the machine.
"""

import asyncio
from collections import Counter
from random import Random

import pytest

from tests.faults.checker import discrepancies
from tests.faults.cluster import PARTS, Cluster
from tests.faults.orders import Order
from tests.faults.shop import FLOWS, UNSAFE, Shop

RUNS_PER_KILL = 15
BURST_S = 1.5
LAST_RUN_S = 180  # Only so that a run that hangs ends the test.


@pytest.fixture
def database_url(request):
    wanted = request.config.getoption("--fault-postgresql")
    return request.getfixturevalue("postgres_url") if wanted else None


async def test_runs_survive_random_kills(request, tmp_path, database_url):
    seed, runs = map(request.config.getoption, ("--fault-seed", "--fault-runs"))
    random, shop = Random(seed), Shop(Random(seed))
    orders = [Order(f"o-{n}", random.choice(list(FLOWS))) for n in range(runs)]
    async with shop.serving() as url:
        cluster = Cluster(tmp_path, url, database_url)
        async with cluster.running() as api:
            for name, definition in FLOWS.items():
                await api.publish(definition, name)
            kills = await place_under_fire(orders, api, cluster, random)
            for order in orders:
                await order.look_up(api)
    counts = tally(orders, shop)
    print(
        f"\nSeed {seed}. Kills: {dict(kills)}",
        *map("{0[0]}: {0[1]}".format, counts.items()),
        sep="\n",
    )
    faults = [
        (it.id, it.flow, fault)
        for it in orders
        for fault in discrepancies(it, shop.arrivals[it.id])
    ]
    assert faults == []
    assert counts["runs ok"] > runs / 2
    assert counts["starts resent"] > 0, "No kill met any load."


async def place_under_fire(orders, api, cluster, random):
    """Each burst of orders meets one kill, with the runs of earlier bursts still recovering."""
    kills, victims = Counter(), []
    async with asyncio.timeout(None) as deadline, asyncio.TaskGroup() as callers:
        for first in range(0, len(orders), RUNS_PER_KILL):
            for order in orders[first : first + RUNS_PER_KILL]:
                prefer = random.choice(["wait=30", "respond-async"])
                callers.create_task(place_after(random.uniform(0, BURST_S), order, api, prefer))
            victims = victims or random.sample(PARTS, len(PARTS))
            kills[victims[-1]] += 1
            await asyncio.sleep(random.uniform(0.3, BURST_S))
            await cluster.crash(victims.pop(), down_s=random.uniform(0, 1.5))
        deadline.reschedule(asyncio.get_running_loop().time() + LAST_RUN_S)
    return kills


async def place_after(seconds, order, api, prefer):
    await asyncio.sleep(seconds)
    await order.place(api, prefer)


def tally(orders, shop):
    counts = Counter()
    for order in orders:
        counts[f"runs {order.trace.get('error', {}).get('code', order.trace['status'])}"] += 1
        counts["starts resent"] += order.resends > 0
        for name, seen in shop.arrivals[order.id].items():
            counts["unsafe calls" if name in UNSAFE else "safe calls"] += len(seen)
            counts["attempts lost with a worker"] += order.trace.attempts(name).count("worker_lost")
    return dict(sorted(counts.items()))
