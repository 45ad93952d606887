"""The fault test's flows, and a backend that records every call that they make."""

import asyncio
from collections import defaultdict
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count

from aiohttp import web

from tests.flows import flow, node

METHODS = {
    "stock": "GET",
    "price": "GET",
    "flaky": "GET",
    "export": "GET",
    "save": "PUT",
    "reserve": "POST",
    "pay": "POST",
    "ship": "POST",
    "upload": "POST",
}
UNSAFE = {"pay", "ship", "upload"}
BUSY_AT_FIRST = {"flaky", "reserve"}
LARGE = "x" * 300_000  # Too much for history, so it goes through the blob store.

_RETRY = {"retry": {"attempts": 3, "backoff_ms": 50}}
_FIELDS = {"flaky": _RETRY, "reserve": _RETRY | {"idempotent": True}}


def _flow(mode, *paths, **others):
    named = {word for path in paths for word in path.split()} & METHODS.keys()
    calls = {name: {"args": _args(name), **_FIELDS.get(name, {})} for name in sorted(named)}
    return flow(*paths, settings={"mode": mode}, **calls, **others)


def _args(name):
    args = {"method": METHODS[name], "path": f"/{name}/{{{{ request.body.order }}}}"}
    return args if METHODS[name] == "GET" else args | {"body": "{{ input }}"}


_PAGE = ("req -> stock -> m -> flaky -> res", "req -> price -> m")
_SALE = ("req -> price -> pay -> m -> stock -> res", "price -> reserve -> save -> m")
_BULK = ("req -> export -> upload -> res",)
FLOWS = {
    f"{name}-{mode}": _flow(mode, *paths)
    for name, paths in {"page": _PAGE, "sale": _SALE, "bulk": _BULK}.items()
    for mode in ("standard", "express")
} | {
    "later-standard": _flow(
        "standard", "req -> pay -> nap -> ship -> res", nap=node("util.delay", ms=500)
    )
}


@dataclass
class Arrival:
    key: str
    status: int
    receipt: int
    """Given in this answer and no other."""


class Shop:
    def __init__(self, random):
        self.arrivals = defaultdict(lambda: defaultdict(list))
        """By order, and then by node."""
        self._random = random
        self._receipts = count()

    @asynccontextmanager
    async def serving(self):
        app = web.Application()
        app.router.add_route("*", "/{node}/{order}", self._handle)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        try:
            yield f"http://127.0.0.1:{runner.addresses[0][1]}"
        finally:
            await runner.cleanup()

    async def _handle(self, request):
        name = request.match_info["node"]
        seen = self.arrivals[request.match_info["order"]][name]
        status = 503 if name in BUSY_AT_FIRST and not seen else 200
        arrival = Arrival(request.headers["Idempotency-Key"], status, next(self._receipts))
        seen.append(arrival)
        with suppress(ConnectionError):
            await request.read()
        await asyncio.sleep(self._random.uniform(0.01, 0.2))  # Time in which to be killed.
        answer = {"receipt": arrival.receipt} | ({"rows": LARGE} if name == "export" else {})
        return web.json_response(answer, status=status)
