"""A connection between the browser and the product that a test can cut."""

import asyncio
import contextlib
from urllib.parse import urlsplit


class Relay:
    def __init__(self, url):
        self._target = urlsplit(url)
        self._writers = []
        self.is_cut = False

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._join, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self.cut()
        self._server.close()

    def cut(self):
        self.is_cut = True
        for writer in self._writers:
            writer.transport.abort()

    async def _join(self, near_reader, near_writer):
        if self.is_cut:
            return near_writer.transport.abort()
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._target.port)
        self._writers += [near_writer, far_writer]
        return await asyncio.gather(_copy(near_reader, far_writer), _copy(far_reader, near_writer))


async def _copy(reader, writer):
    with contextlib.suppress(ConnectionError), contextlib.closing(writer):
        while data := await reader.read(65536):
            writer.write(data)
