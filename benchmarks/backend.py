"""The backend that every contender calls: `python -m benchmarks.backend PORT`.

It answers at once with a small object. `?ms=N` makes it wait, and `?bytes=N` pads the answer.
"""

import asyncio
import functools
import json
import sys

import uvloop
from aiohttp import web


@functools.cache
def _body(size):
    rows = [{"sku": f"sku-{n:06}", "count": n, "price": n / 4} for n in range(size // 55)]
    return json.dumps({"tier": "premium", "id": 7, "rows": rows}).encode()


async def _answer(request):
    if "ms" in request.query:
        await asyncio.sleep(int(request.query["ms"]) / 1000)
    body = _body(int(request.query.get("bytes", 0)))
    return web.Response(body=body, content_type="application/json")


async def _serve(port):
    runner = web.ServerRunner(web.Server(_answer, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port, backlog=2048).start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(_serve(int(sys.argv[1])))
