"""A real HTTP backend that answers as a test scripts it, and records what arrives."""

import asyncio
import json
from collections import defaultdict
from dataclasses import dataclass, field

from aiohttp import web

from tests.waiting import until

ITS_NAME = object()


@dataclass
class Answer:
    json: object = ITS_NAME
    status: int = 200
    headers: dict = field(default_factory=dict)
    after: asyncio.Event | None = None
    """The request stays in flight until this is set."""


@dataclass
class Arrival:
    name: str
    method: str
    target: str
    query: dict
    headers: object
    body: object


class ScriptedBackend:
    """A request's name is the first segment of its path. By default the name is the answer."""

    def __init__(self):
        self.arrivals = []
        self._scripts = defaultdict(lambda: [Answer()])

    async def __aenter__(self):
        app = web.Application(client_max_size=2**27)
        app.router.add_route("*", "/{rest:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def script(self, name, *answers):
        """One answer for each request in turn. The last one repeats."""
        self._scripts[name] = list(answers)

    def hold(self, name, **answer):
        """Keeps requests in flight until the event that this gives is set."""
        release = asyncio.Event()
        self.script(name, Answer(after=release, **answer))
        return release

    def seen(self, name):
        return [arrival for arrival in self.arrivals if arrival.name == name]

    @property
    def names(self):
        return [arrival.name for arrival in self.arrivals]

    async def receives(self, name, count=1):
        await until(lambda: len(self.seen(name)) >= count, f"{count} requests to {name}")

    async def _handle(self, request):
        name, body = request.path.split("/")[1], await request.read()
        parsed = json.loads(body) if body else None
        query = dict(request.query)
        self.arrivals.append(
            Arrival(name, request.method, request.raw_path, query, request.headers, parsed)
        )
        script = self._scripts[name]
        answer = script.pop(0) if len(script) > 1 else script[0]
        if answer.after:
            await answer.after.wait()
        data = name if answer.json is ITS_NAME else answer.json
        return web.json_response(data, status=answer.status, headers=answer.headers)
