"""The services of a small shop, for the example flows to call. Their data is made up."""

import asyncio
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from aiohttp import web

T = TypeVar("T")


class Product(NamedTuple):
    title: str
    cents: int
    rating: float
    reviews: int


class Carrier(NamedTuple):
    latency_ms: int
    max_kg: int
    cents_per_kg: int
    days: int


PRODUCTS = {
    "kettle": Product("Gooseneck kettle, 0.9 l", 4990, 4.6, 212),
    "grinder": Product("Burr grinder", 12900, 4.8, 9431),
    "filters": Product("Paper filters, 100", 450, 4.4, 87),
}
CUSTOMERS = {
    "c-1": {"id": "c-1", "tier": "premium", "country": "DE", "since": "2019-04-12"},
    "c-2": {"id": "c-2", "tier": "standard", "country": "FR", "since": "2024-11-03"},
}
ORDERS = {
    "c-1": [
        {"id": "o-1042", "sku": "filters", "quantity": 3, "status": "shipped"},
        {"id": "o-0977", "sku": "grinder", "quantity": 1, "status": "delivered"},
    ],
    "c-2": [{"id": "o-1051", "sku": "kettle", "quantity": 1, "status": "packing"}],
}
CARRIERS = {"air": Carrier(30, 30, 620, 1), "road": Carrier(400, 1000, 140, 4)}
PAYMENT_LIMIT = 500
LARGEST_PARCEL = 50

CHARGES = web.AppKey("charges", dict[str, str])

routes = web.RouteTableDef()


def demo_backends() -> web.Application:
    app = web.Application()
    app[CHARGES] = {}
    app.add_routes(routes)
    return app


@routes.get("/crm/customers/{id}")
async def customer(request: web.Request) -> web.Response:
    return await _answer(_find(CUSTOMERS, request.match_info["id"]), after_ms=25)


@routes.get("/orders/recent")
async def recent_orders(request: web.Request) -> web.Response:
    return await _answer(ORDERS.get(request.query["customer"], []), after_ms=40)


@routes.get("/loyalty/perks/{id}")
async def perks(request: web.Request) -> web.Response:
    return await _answer({"points": 4200, "benefits": ["free shipping", "early access"]}, 20)


@routes.get("/loyalty/offers/{id}")
async def upgrade_offer(request: web.Request) -> web.Response:
    return await _answer({"upgrade_to": "premium", "free_months": 3}, after_ms=20)


@routes.get("/catalog/products/{sku}")
async def product(request: web.Request) -> web.Response:
    sku = request.match_info["sku"]
    found = _find(PRODUCTS, sku)
    return await _answer({"sku": sku, "title": found.title, **_euros(found.cents)}, after_ms=15)


@routes.get("/catalog/prices/{sku}")
async def price(request: web.Request) -> web.Response:
    sku, quantity = request.match_info["sku"], int(float(request.query["quantity"]))
    total = _euros(_find(PRODUCTS, sku).cents * quantity)
    return await _answer({"sku": sku, "quantity": quantity, **total}, after_ms=15)


@routes.get("/reviews/summaries/{sku}")
async def review_summary(request: web.Request) -> web.Response:
    """Slow for a product with many reviews."""
    found = _find(PRODUCTS, request.match_info["sku"])
    summary = {"rating": found.rating, "count": found.reviews}
    return await _answer(summary, after_ms=found.reviews // 5)


@routes.get("/warehouse/delivery/{sku}")
async def delivery(request: web.Request) -> web.Response:
    days = 2 if request.query["country"] == "DE" else 5
    return await _answer({"in_stock": True, "days": days}, after_ms=30)


@routes.post("/payments/charges")
async def charge(request: web.Request) -> web.Response:
    """Busy the first time that it sees an Idempotency-Key, and makes one charge for each key."""
    amount = (await request.json())["price"]["price"]
    if amount > PAYMENT_LIMIT:
        raise web.HTTPPaymentRequired
    charges, key = request.app[CHARGES], request.headers["Idempotency-Key"]
    if key not in charges:
        charges[key] = f"ch-{len(charges) + 1}"
        raise web.HTTPServiceUnavailable
    return await _answer({"id": charges[key], "amount": amount, "status": "paid"}, after_ms=60)


@routes.post("/warehouse/reservations")
async def reserve(request: web.Request) -> web.Response:
    lines = await request.json()
    cents = sum(_find(PRODUCTS, line["sku"]).cents * line["quantity"] for line in lines)
    return await _answer({"id": _new_id("rs", request), **_euros(cents)}, after_ms=30)


@routes.post("/warehouse/parcels")
async def ship(request: web.Request) -> web.Response:
    if (await request.json())["quantity"] > LARGEST_PARCEL:
        raise web.HTTPUnprocessableEntity
    return await _answer({"id": _new_id("pc", request)}, after_ms=40)


@routes.delete("/warehouse/{kind:reservations|parcels}/{id}")
@routes.post("/payments/refunds")
async def undo(request: web.Request) -> web.Response:
    return await _answer({"status": "undone"}, after_ms=20)


@routes.get("/fraud/scores/{customer}")
async def fraud_score(request: web.Request) -> web.Response:
    return await _answer({"risk": 5 if request.match_info["customer"] in CUSTOMERS else 95}, 20)


@routes.post("/payments/captures")
async def capture(request: web.Request) -> web.Response:
    return await _answer({"id": _new_id("cp", request), **await request.json()}, after_ms=60)


@routes.get("/carriers/{name}/quote")
async def quote(request: web.Request) -> web.Response:
    name, kg = request.match_info["name"], float(request.query["kg"])
    carrier = _find(CARRIERS, name)
    if kg > carrier.max_kg:
        raise web.HTTPUnprocessableEntity
    offer = {"carrier": name, **_euros(round(kg * carrier.cents_per_kg)), "days": carrier.days}
    return await _answer(offer, after_ms=carrier.latency_ms)


def _find(table: Mapping[str, T], key: str) -> T:
    if key not in table:
        raise web.HTTPNotFound
    return table[key]


def _new_id(prefix: str, request: web.Request) -> str:
    return f"{prefix}-{request.headers['Idempotency-Key'][:8]}"


def _euros(cents: int) -> dict[str, Any]:
    return {"price": cents / 100, "currency": "EUR"}


async def _answer(body: object, after_ms: int) -> web.Response:
    await asyncio.sleep(after_ms / 1000)
    return web.json_response(body)
