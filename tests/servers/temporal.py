"""A real Temporal server without its UI."""

import os
from contextlib import asynccontextmanager
from pathlib import Path

from tests.servers.ports import free_port
from tracewalk.dev.temporal import find_temporal, temporal_server
from workflows.attributes import SEARCH_ATTRIBUTES


async def temporal_binary():
    configured = os.environ.get("TRACEWALK_TEMPORAL_BINARY")
    return await find_temporal(Path(configured) if configured else None)


@asynccontextmanager
async def headless_temporal(data_dir, port=None):
    """Enter this again with the same folder and port to restart the server."""
    async with temporal_server(
        await temporal_binary(),
        data_dir=data_dir,
        port=port or free_port(),
        ui_port=None,
        search_attributes=SEARCH_ATTRIBUTES,
    ) as server:
        yield server
