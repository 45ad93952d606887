"""The fault test's checker passes a real run, and fails it once any one record is falsified."""

import copy
import dataclasses
from random import Random

import pytest

from tests.faults.checker import discrepancies
from tests.faults.orders import Order
from tests.faults.shop import FLOWS, Shop
from tests.servers.product import running_product


@pytest.fixture(scope="module")
async def sale(temporal_address, tmp_path_factory):
    shop, order = Shop(Random(1)), Order("o-1", "sale-standard")
    async with shop.serving() as url:
        adapters = {"Backend": {"kind": "http", "base_url": url}}
        async with running_product(
            temporal_address, tmp_path_factory.mktemp("sale"), adapters
        ) as api:
            await api.publish(FLOWS[order.flow], order.flow)
            await order.place(api, "wait=30")
            await order.look_up(api)
    order.reply.headers = order.reply.headers.copy()  # Unlike the proxy, this can be deep-copied.
    return order, dict(shop.arrivals[order.id])


def again(seen, **changes):
    seen.append(dataclasses.replace(seen[-1], **changes))


FALSIFIED = {
    "unsafe call arrived twice": lambda order, seen: again(seen["pay"]),
    "more often than the trace": lambda order, seen: again(seen["stock"]),
    "Idempotency-Key changed": lambda order, seen: again(seen["save"], key="another"),
    "no such node": lambda order, seen: seen.update(ship=seen["pay"]),
    "not one that the backend gave": lambda order, seen: seen["pay"].clear(),
    "error that the backend did not give": lambda order, seen: seen["reserve"].pop(0),
    "trace denies it": lambda order, seen: order.trace.node("pay").update(status="skipped"),
    "never settled": lambda order, seen: order.trace.node("save").update(status="running"),
    "several runs": lambda order, seen: order.request_ids.add("another"),
    "another answer": lambda order, seen: order.outputs.update(res=None),
    "another status": lambda order, seen: order.trace.update(status="failed"),
    "no good reason": lambda order, seen: order.trace.update(status="terminated"),
}


def test_a_true_record_passes(sale):
    assert list(discrepancies(*sale)) == []


@pytest.mark.parametrize("words", FALSIFIED)
def test_a_false_record_fails(sale, words):
    order, seen = copy.deepcopy(sale)
    FALSIFIED[words](order, seen)
    assert any(words in found for found in discrepancies(order, seen))
