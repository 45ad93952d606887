"""A real HTTP server on loopback that records what arrives."""

import inspect
from dataclasses import dataclass

from aiohttp import web


@dataclass
class Arrival:
    method: str
    target: str
    headers: object
    body: bytes
    client_port: int


class Backend:
    def __init__(self):
        self.arrivals = []
        self.answer = lambda request: web.json_response("ok")

    async def start(self, tls=None):
        self._runner = web.ServerRunner(web.Server(self._handle), shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=tls, backlog=1024).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    async def stop(self):
        await self._runner.cleanup()

    def always(self, status=200, body=None, **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        self.answer = lambda request: web.Response(status=status, body=body, headers=named)

    @property
    def requests(self):
        return [f"{arrival.method} {arrival.target}" for arrival in self.arrivals]

    async def _handle(self, request):
        port = request.transport.get_extra_info("peername")[1]
        body = await request.read()
        self.arrivals.append(Arrival(request.method, request.raw_path, request.headers, body, port))
        answer = self.answer(request)
        return await answer if inspect.isawaitable(answer) else answer


def get(path="/", **args):
    return {"method": "GET", "path": path, **args}


def post(path="/", **args):
    return {"method": "POST", "path": path, **args}
