"""Sends requests and times them."""

import asyncio
import statistics
import time
from dataclasses import dataclass, field

import aiohttp

BODY = {"id": "c-1"}
CALLERS = 16


@dataclass
class Sample:
    latencies_ms: list = field(default_factory=list)
    seconds: float = 0

    @property
    def runs(self):
        return len(self.latencies_ms)

    def percentile(self, percent):
        return sorted(self.latencies_ms)[min(self.runs * percent // 100, self.runs - 1)]


def session():
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))


async def call(http, url):
    """Gives the answer and the request id. Any error ends the benchmark."""
    async with http.post(url, json=BODY) as response:
        assert response.status == 200, (url, response.status, await response.text())
        return await response.json(), response.headers.get("X-Request-Id")


async def load(http, url, callers, seconds):
    """Each caller sends its next request when it has its last answer."""
    sample = Sample()
    began = time.perf_counter()

    async def caller():
        while (sent := time.perf_counter()) < began + seconds:
            await call(http, url)
            sample.latencies_ms.append((time.perf_counter() - sent) * 1000)

    await asyncio.gather(*(caller() for _ in range(callers)))
    sample.seconds = time.perf_counter() - began
    return sample


async def median_ms(act, times):
    latencies = []
    for _ in range(times):
        began = time.perf_counter()
        await act()
        latencies.append((time.perf_counter() - began) * 1000)
    return statistics.median(latencies)
