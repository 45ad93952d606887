"""A service that starts runs, and resends until it has an answer."""

import asyncio
from dataclasses import dataclass, field

import aiohttp

from tests.faults.shop import LARGE, METHODS


@dataclass
class Order:
    id: str
    flow: str
    request_ids: set = field(default_factory=set)
    """Every one that the API gave for it."""
    resends: int = 0
    reply: object = None
    trace: object = None
    outputs: dict = field(default_factory=dict)
    """Of each call that its trace has as `ok`, and of its response."""

    async def place(self, api, prefer):
        """After a first request with `prefer`, waits for the run's end."""
        body = {"order": self.id} | ({"notes": LARGE} if self.flow.startswith("bulk") else {})
        while not self._take(await self._send(api, body, prefer)):
            prefer = "wait=30"
            await asyncio.sleep(0.3)

    async def look_up(self, api):
        run = f"/v1/runs/{self.reply.request_id}"
        self.trace = await api.trace(self.reply.request_id)
        for node in self.trace["nodes"]:
            if node["node_id"] in (*METHODS, "res") and node["status"] == "ok":
                detail = await api.get(f"{run}/nodes/{node['node_id']}")
                self.outputs[node["node_id"]] = detail["output"]

    async def _send(self, api, body, prefer):
        headers = {"Idempotency-Key": self.id, "Prefer": prefer}
        try:
            return await api.call(body, self.flow, headers=headers)
        except aiohttp.ClientError:
            return None

    def _take(self, reply):
        if reply and "X-Request-Id" in reply.headers:
            self.request_ids.add(reply.request_id)
        if reply is None or reply.status == 503:
            self.resends += 1
        elif reply.status != 202:
            assert "X-Run-Status" in reply.headers, reply.body
            self.reply = reply
        return self.reply
