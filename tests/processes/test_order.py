"""The `order` example down every path, on backends that say what they were sent."""

from pathlib import Path

import pytest

from dagdefs.reading import read_document
from tests.servers.backend import Answer
from tests.servers.processes import worker_for
from tests.servers.product import running_product

FLOWS = Path(__file__).parents[2] / "examples/flows"
ORDER = {"id": "o-1", "customer": "c-1", "lines": 2 * [{"sku": "kettle", "quantity": 1}]}
CHECKED = ["POST /reservations", "GET /scores/c-1"]
SHIPPED = [*CHECKED, "POST /captures", "POST /parcels", "POST /parcels"]
RELEASED = [*CHECKED, "DELETE /reservations/rs-1"]
UNDONE = [*SHIPPED, "DELETE /parcels/pc-1", "POST /refunds", "DELETE /reservations/rs-1"]


@pytest.fixture
def adapters(backend):
    backend.script("scores", Answer({"risk": 5}))
    backend.script("captures", Answer({"id": "cp-1"}))
    backend.script("parcels", Answer({"id": "pc-1"}))
    adapter = {"kind": "http", "base_url": backend.url}
    return dict.fromkeys(("Warehouse", "Fraud", "Payments"), adapter)


async def order(product, backend, price, patience_ms=None):
    payment, definition = (
        read_document((FLOWS / f"{name}.yaml").read_bytes()).value
        for name in ("card-payment", "order")
    )
    if patience_ms:
        next(it for it in definition["nodes"] if it["id"] == "approval")["timeout_ms"] = patience_ms
    backend.script("reservations", Answer({"id": "rs-1", "price": price}))
    await product.publish(payment, "card-payment")
    return await product.start(definition, ORDER, "order")


async def waiting(product, request_id):
    await product.trace_when(request_id, lambda trace: trace.outcome("approval") == "running")
    return request_id


async def answer(product, request_id, approved):
    path = f"/v1/runs/{request_id}/signals/approval"
    assert (await product.send("POST", path, json={"approved": approved})).status == 200


async def outcome(product, backend, request_id):
    trace = await product.ended(request_id)
    sent = [f"{it.method} {it.target}" for it in backend.arrivals]
    return trace["status"], trace.get("compensation"), sent


async def test_a_small_order_needs_no_approval(product, backend):
    request_id = await order(product, backend, 500)
    assert await outcome(product, backend, request_id) == ("ok", None, SHIPPED)


async def test_fraud_releases_the_stock(product, backend):
    backend.script("scores", Answer({"risk": 80}))
    request_id = await order(product, backend, 20)
    assert await outcome(product, backend, request_id) == ("failed", "ok", RELEASED)


async def test_a_rejection_releases_the_stock(product, backend):
    request_id = await waiting(product, await order(product, backend, 501))
    await answer(product, request_id, False)
    assert await outcome(product, backend, request_id) == ("failed", "ok", RELEASED)


async def test_an_approval_that_never_comes_releases_the_stock(product, backend):
    request_id = await order(product, backend, 501, patience_ms=1)
    assert await outcome(product, backend, request_id) == ("failed", "ok", RELEASED)


async def test_a_cancel_during_the_wait_releases_the_stock(product, backend):
    request_id = await waiting(product, await order(product, backend, 501))
    await product.send("POST", f"/v1/runs/{request_id}/cancel")
    assert await outcome(product, backend, request_id) == ("cancelled", "ok", RELEASED)


async def test_a_charge_in_doubt_is_not_refunded_and_stays_visible(product, backend):
    backend.script("captures", Answer(status=504))
    request_id = await order(product, backend, 20)
    sent = [*CHECKED, "POST /captures", RELEASED[-1]]
    assert await outcome(product, backend, request_id) == ("failed", "unknown", sent)


async def test_an_order_outlives_a_kill_in_its_wait_and_another_in_its_compensation(
    temporal_address, tmp_path, adapters, backend
):
    backend.script("parcels", Answer({"id": "pc-1"}), Answer(status=422), Answer())
    backend.hold("refunds")
    async with running_product(temporal_address, tmp_path, adapters, has_worker=False) as api:
        async with worker_for(api, adapters):
            request_id = await waiting(api, await order(api, backend, 900))
        async with worker_for(api, adapters):
            await answer(api, request_id, True)
            await backend.receives("refunds")
        backend.script("refunds", Answer())
        async with api.worker():
            sent = [*UNDONE[:-1], "POST /refunds", UNDONE[-1]]
            assert await outcome(api, backend, request_id) == ("failed", "ok", sent)
    first, second = backend.seen("refunds")
    assert (first.body, first.headers["Idempotency-Key"]) == (
        {"capture": "cp-1"},
        second.headers["Idempotency-Key"],
    )
