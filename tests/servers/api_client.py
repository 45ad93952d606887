"""Uses a running Tracewalk over HTTP, as a service would."""

import json
from dataclasses import dataclass

import aiohttp

from tests.waiting import until


@dataclass
class Reply:
    status: int
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def request_id(self):
        return self.headers["X-Request-Id"]


class Trace(dict):
    def node(self, node_id):
        return next(node for node in self["nodes"] if node["node_id"] == node_id)

    def outcome(self, node_id):
        """Such as `ok`, or `skipped/branch_not_taken`."""
        node = self.node(node_id)
        return "/".join(node[key] for key in ("status", "reason") if key in node)

    def attempts(self, node_id):
        """The error of each attempt, or None for one that succeeded."""
        return [attempt.get("error") for attempt in self.node(node_id).get("attempts", ())]


class ApiClient:
    def __init__(self, url, headers=None):
        self.url = url
        self.http = aiohttp.ClientSession(url, headers=headers)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.http.close()

    async def send(self, method, path, **options):
        async with self.http.request(method, path, allow_redirects=False, **options) as reply:
            return Reply(reply.status, reply.headers, await reply.read())

    async def get(self, path, **query):
        reply = await self.send("GET", path, params=query)
        assert reply.status == 200, reply.body
        return reply.json

    async def publish(self, definition, name="example"):
        reply = await self.send("PUT", f"/v1/flows/{name}", json=definition)
        assert reply.status in (200, 201), reply.body
        return reply.json

    async def call(self, body=None, name="example", **options):
        return await self.send("POST", f"/v1/flows/{name}/runs", json=body, **options)

    async def run(self, definition, body=None, **options):
        """Publishes and calls a flow. Gives the reply and the trace."""
        await self.publish(definition)
        reply = await self.call(body, **options)
        return reply, await self.trace(reply.request_id)

    async def start(self, definition, body=None, name="example"):
        """Publishes and starts a flow. Gives the request id."""
        await self.publish(definition, name)
        reply = await self.call(body, name, headers={"Prefer": "respond-async"})
        assert reply.status == 202, reply.body
        return reply.request_id

    async def trace(self, request_id):
        return Trace(await self.get(f"/v1/runs/{request_id}/trace"))

    async def trace_when(self, request_id, holds):
        async def probe():
            trace = await self.trace(request_id)
            return holds(trace) and trace

        return await until(probe, f"a change in the trace of {request_id}")

    async def ended(self, request_id):
        return await self.trace_when(request_id, lambda trace: trace["status"] != "running")
